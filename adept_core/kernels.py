"""The one way that this project compiles functions with Numba."""

import hashlib
import inspect
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

lazy import numba
lazy from numba.extending import register_jitable

from adept_core.files import cache_folder

# Every fast-math flag but those that assume away infinities: log weights use them.
_OPTIONS = {"fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_waiting_helpers: list[Callable[..., Any]] = []  # the window uses some as plain Python, and need not import Numba


@cache
def _cache_folder(package: Path) -> str:
    """Numba notices edits to a kernel's own file only, so key its cache by all that a kernel can call."""
    sources = [Path(__file__), *sorted(package.glob("*.py")), *sorted(package.parent.glob("scene/*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return str(cache_folder() / "kernels" / f"{package.name}-{digest[:12]}")


def _register_helpers() -> None:
    while _waiting_helpers:
        # Reference counting of array arguments would cost more than most helpers' own work.
        register_jitable(_nrt=False, **_OPTIONS)(_waiting_helpers.pop())


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    _register_helpers()
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def compile_aside(compiled: Callable[..., Any], module: str) -> Callable[[], object]:
    """Unless a kernel is in the cache, start a module that puts it there. Returns a function that waits for that."""
    folder = Path(_cache_folder(Path(inspect.getfile(inspect.unwrap(compiled))).parent))
    if any(folder.glob(f"*/*.{compiled.__name__}-*.nbc")):
        return lambda: None
    return subprocess.Popen([sys.executable, "-m", module], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait


def helper[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call a function that allocates no arrays. From Python it stays plain Python."""
    _waiting_helpers.append(function)
    if "numba" in sys.modules:
        _register_helpers()
    return function
