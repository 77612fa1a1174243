"""A self-contained HTML page of paragraphs, tables and figures."""

import base64
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment
from matplotlib.figure import Figure

from adept_core.analysis.plots import figure_bytes
from adept_core.files import RESOURCES, write_whole


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def figure_text(value: object) -> str:
    """A cell as people read it."""
    if isinstance(value, float):
        return "n/a" if math.isnan(value) else f"{value:.2f}"
    return "" if value is None else str(value)


def write_page(path: Path, title: str, parts: Sequence[str | Table | Figure]) -> None:
    """All text is escaped."""
    environment = Environment(autoescape=True)
    environment.filters["cell"] = figure_text
    template = environment.from_string((RESOURCES / "templates" / "page.html").read_text(encoding="utf-8"))
    shown = [
        {"png": base64.b64encode(figure_bytes(part, "png", 160)).decode(), "width": round(96 * part.get_figwidth())}
        if isinstance(part, Figure)
        else part
        for part in parts
    ]
    write_whole(path, template.render(title=title, parts=shown).encode(errors="backslashreplace"))
