"""Copying a record within a kernel. Numba spells an assignment out byte by byte, which takes seconds to compile."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _move_bytes(_: object, target: Any, source: Any) -> tuple[Any, Callable[..., None]]:
    def build(context: Any, builder: Any, signature: Any, records: tuple[Any, Any]) -> None:
        cgutils.raw_memmove(builder, *records, context.get_constant(types.intp, source.size), 1)

    return types.void(source, source), build


overwrite: Callable[[object, object], None] = intrinsic(_move_bytes)  # (target, source), both of one type
