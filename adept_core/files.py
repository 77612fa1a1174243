"""Where shipped files are, and how files are written."""

import csv
import io
import math
import os
import uuid
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

from adept_core.errors import InputError

MAX_TEXT_BYTES = 64 * 2**20
RESOURCES = Path(str(files("adept_resources")))
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cache_folder() -> Path:
    """Where compiled kernels and finished analyses are kept."""
    return Path(os.environ.get("ADEPT_CACHE") or user_cache_path("adept-studio"))


def read_text(path: Path) -> str:
    """A small UTF-8 file that a user wrote."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_TEXT_BYTES // 2**20} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: not UTF-8 text; save it as UTF-8 (in Excel, "CSV UTF-8")') from error


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves either the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else round(float(value), 6) + 0.0
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return "'" + value  # or a spreadsheet would run it
    return value


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 CSV. None and NaN become an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(value) for value in row] for row in rows)
    write_whole(path, text.getvalue().encode(errors="backslashreplace"))
