"""The NumPy arrays that have a place for each row."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer]
Flags: TypeAlias = NDArray[np.bool_]

NONE = -1
"""In an array of options, this stands for a row that has none."""
