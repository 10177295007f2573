"""Name this machine, so that every figure and recording can say where it was made."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path


def describe(device: str = "cpu") -> str:
    """For example "Apple M3 Max", "NVIDIA H100 80GB HBM3" or "AMD EPYC, 2 cores"."""
    if device == "gpu":
        from laya_runtime.engines.mlx import gpu_name

        return gpu_name()
    return f"{_processor() or platform.machine()}, {os.cpu_count()} cores"


def _processor() -> str:
    try:
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        name = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except (OSError, subprocess.CalledProcessError):
        return platform.processor()
    return name.group(1).strip() if name else ""
