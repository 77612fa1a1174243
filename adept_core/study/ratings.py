"""One sample's ratings, with z-scores and exclusions."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from adept_core.errors import InputError
from adept_core.study.design import Exclusions
from adept_core.study.folder import Study
from adept_core.study.session import CHECK_TOLERANCE
from adept_core.study.store import FINISHED, Person, Row


class Rater(NamedTuple):
    person: Person
    rows: list[Row]  # the trials that were begun
    z: dict[int, float]  # by the number of each main trial that counts towards the z-scores
    excluded: str  # the reason, if any


@dataclass(frozen=True)
class Ratings:
    sample: str
    raters: list[Rater]

    @property
    def included(self) -> list[Rater]:
        return [rater for rater in self.raters if not rater.excluded]


def trial_fault(row: Row, rules: Exclusions) -> str:
    if row.rating is None:
        return "interrupted"
    dropped = row.dropped_frames or 0
    return "dropped frames" if dropped > rules.dropped_share * (dropped + (row.frames_shown or 0)) else ""


def _rater(person: Person, rows: list[Row], rules: Exclusions) -> Rater:
    usable = [row for row in rows if row.phase == "main" and not trial_fault(row, rules)]
    values = np.array([row.rating for row in usable])
    varied = len(values) > 1 and values.min() < values.max()
    scores = ((values - values.mean()) / values.std(ddof=1)).tolist() if varied else []
    misses = [abs(row.rating - row.target) for row in rows if row.target is not None and row.rating is not None]
    failed = sum(miss > CHECK_TOLERANCE for miss in misses)
    reasons = (
        person.excluded,
        "did not finish" * (rules.unfinished and person.status != FINISHED),
        f"failed {failed} of {len(misses)} attention checks" * (failed > rules.failed_checks),
        "fewer than two usable ratings" * (len(values) < 2),
        "always gave the same rating" * (len(values) > 1 and not varied),
    )
    z = dict(zip((row.number for row in usable), scores, strict=False))
    return Rater(person, rows, z, "; ".join(filter(None, reasons)))


def load_ratings(study: Study, sample: str | None = None) -> Ratings:
    """By default the real participants; failing them an imported measure, the simulated raters, or the pilots."""
    samples = study.store.samples()
    if not samples:
        raise InputError(f"{study.folder}: has no ratings yet")
    if sample not in (None, *samples):
        raise InputError(f"{study.folder}: has no sample named {sample}, only {', '.join(samples)}")
    people, rows = study.store.read(sample := sample or samples[0])
    begun = defaultdict(list)
    for row in rows:
        if row.begun:
            begun[row.uid].append(row)
    return Ratings(sample, [_rater(person, begun[person.uid], study.design.exclusions) for person in people])
