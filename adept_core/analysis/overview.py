"""The little that a list of clips needs of each analysis."""

from typing import NamedTuple

import numpy as np

from adept_core.analysis import cache
from adept_core.analysis.pipeline import cached
from adept_core.analysis.record import Analysis
from adept_core.analysis.request import Request

_POINTS = 48


class Overview(NamedTuple):
    score: float
    trace: list[float]  # the running score, at a few even steps


def summarise(analysis: Analysis) -> Overview:
    parts = np.array_split(analysis.running_score, min(_POINTS, len(analysis.frames)))
    overview = Overview(analysis.score, [round(float(part.max()), 2) for part in parts])
    cache.store_plain(f"{analysis.request.key()}-overview", overview)
    return overview


def cached_overview(request: Request) -> Overview | None:
    if plain := cache.fetch_plain(f"{request.key()}-overview"):
        return Overview(*plain)
    analysis = cached(request)
    return summarise(analysis) if analysis else None
