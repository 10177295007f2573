"""The `laya-snake-v1` format: JSON Lines that laya-mlx reads and writes too."""

from laya_runtime.errors import InputError

FORMAT = "laya-snake-v1"
MAX_BYTES = 256_000_000
MAX_LINE_BYTES = 1_000_000  # a full 128×128 board takes under a quarter of this


class RecordingError(InputError):
    """A recording that cannot be read or written."""
