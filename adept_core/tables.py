"""Reading the tables that users write."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from adept_core.errors import InputError
from adept_core.files import FORMULA_STARTS, read_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 20


def _cell(text: str) -> str:
    text = text.strip()
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def read_table(path: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number, keyed by lower-case column names.

    The header is the first row that has the required columns under some separator, so titles may stand above it.
    """
    text = read_text(path)
    try:
        for separator in _SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t")
            for row in reader:
                header = [cell.strip().casefold().replace(" ", "_") for cell in row]
                if set(required) <= set(header):
                    break
                if reader.line_num > _HEADER_WITHIN_ROWS:
                    header = []
                    break
            else:
                continue
            if not header:
                continue
            if twice := [name for name in required if header.count(name) > 1]:
                raise InputError(f"{path}: has two columns named {twice[0]}")
            rows = []
            for row in reader:
                cells = [_cell(cell) for cell in row]
                if any(cells[len(header) :]):
                    raise InputError(f"{path}, line {reader.line_num}: has more cells than the header has columns")
                if any(cells):
                    rows.append((reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))))
            return rows
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV table ({error})") from error
    raise InputError(f"{path}: needs a header row with the columns {', '.join(required)}")
