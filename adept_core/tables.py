"""Reading the tables that users write, and showing figures in them."""

import csv
import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

from adept_core.errors import InputError
from adept_core.files import FORMULA_STARTS, read_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 20
_BLANKS = ("", "na", "n/a", "#n/a", "nan", "none", "null", "undefined")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def figure_text(value: object, decimals: int = 2) -> str:
    """A cell as people read it."""
    if isinstance(value, float):
        return "n/a" if math.isnan(value) else f"{value:.{decimals}f}"
    return "" if value is None else str(value)


def column_key(name: str) -> str:
    return name.strip().casefold().replace(" ", "_")


def read_numbers(cells: Sequence[tuple[str, str]]) -> list[float | None]:
    """One column, given as each cell's place and text. It may have decimal commas. A blank gives None."""
    texts = [(place, text.strip().replace("−", "-").casefold()) for place, text in cells]
    marked = {mark: [(place, text) for place, text in texts if mark in text] for mark in ".,"}
    if all(marked.values()):
        place, text = marked[","][0]
        raise InputError(f"{place}: {text} has a comma and others have a point; use one decimal mark, and no other")
    fractions = marked["."] or marked[","]
    hundreds = any(text.isdecimal() and len(text) == 3 for _, text in texts)
    if fractions and (hundreds or marked[","]) and all(_THOUSANDS.fullmatch(text) for _, text in fractions):
        raise InputError("{}: {} may have a thousands separator; save the numbers without one".format(*fractions[0]))
    numbers = []
    for place, text in texts:
        try:
            numbers.append(None if text in _BLANKS else float(text.replace(",", ".")))
        except ValueError:
            raise InputError(f"{place}: {text[:60]!r} is not a number") from None
        if math.isinf(numbers[-1] or 0):
            raise InputError(f"{place}: {text} is not a finite number")
    return numbers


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
                header = [column_key(cell) for cell in row]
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
