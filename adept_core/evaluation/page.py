"""A self-contained HTML page of paragraphs, tables and figures."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment
from matplotlib.figure import Figure

from adept_core.analysis.plots import figure_bytes
from adept_core.files import RESOURCES, write_whole
from adept_core.tables import figure_text


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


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
