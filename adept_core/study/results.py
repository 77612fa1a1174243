"""Human relative accuracy and reliability, and how a model compares (the paper's section 5.3)."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.stats import rankdata

from adept_core.arrays import Floats
from adept_core.evaluation.metrics import Accuracy, evaluate, subsets_of
from adept_core.study.folder import Study
from adept_core.study.ratings import Ratings

_RESAMPLES, _SPLITS = 1000, 200
_Seen = list[tuple[int, float]]  # a rater's index, and their z-score


class HumanAccuracy(NamedTuple):
    subset: str
    relative_accuracy: float
    low: float
    high: float
    groups: int


class ClipMean(NamedTuple):
    clip: str
    label: str
    scenario: str
    ratings: int
    mean_z: float


@dataclass(frozen=True)
class HumanResults:
    sample: str
    included: int
    excluded: list[tuple[str, str]]  # participant and reason
    accuracies: list[HumanAccuracy]
    clips: list[ClipMean]
    reliability: float  # NaN with too few raters


class Disagreement(NamedTuple):
    clip: str
    label: str
    mean_z: float
    score: float
    gap: float  # how much more surprised the model is than people, each in deviations over the clips


@dataclass(frozen=True)
class Comparison:
    model: str
    scenarios: list[tuple[HumanAccuracy, Accuracy]]
    rmse: float
    pearson: float
    spearman: float
    disagreements: list[Disagreement]  # every clip that both have, the widest gap first
    unscored: list[str]


def _ordered_shares(surprises: _Seen, controls: _Seen, weights: Floats) -> Floats:
    """A group's relative accuracy under each column of (raters, resamples) weights."""
    (who_s, z_s), (who_c, z_c) = (np.array(sorted(seen, key=lambda s: s[1])).T for seen in (surprises, controls))
    of_surprises, below = weights[who_s.astype(int)], np.zeros((len(z_c) + 1, weights.shape[1]), weights.dtype)
    np.cumsum(weights[who_c.astype(int)], axis=0, out=below[1:])
    beaten = below[np.searchsorted(z_c, z_s, "left")] + below[np.searchsorted(z_c, z_s, "right")]
    with np.errstate(invalid="ignore"):
        return np.asarray((of_surprises * beaten).sum(axis=0) / (2 * of_surprises.sum(axis=0) * below[-1]))


def _correlation(a: Floats, b: Floats) -> float:
    known = np.isfinite(a + b)
    if known.sum() < 3 or not (np.ptp(a[known]) and np.ptp(b[known])):
        return np.nan
    return float(np.corrcoef(a[known], b[known])[0, 1])


def _split_half(totals: Floats, counts: Floats) -> float:
    """Of the clips' mean z-scores, from (raters, clips) sums; stepped up by Spearman and Brown's formula."""
    halves = np.random.default_rng(0).permuted(np.tile(np.arange(len(totals)) % 2.0, (_SPLITS, 1)), axis=1)
    with np.errstate(invalid="ignore"):
        first, second = (half @ totals / (half @ counts) for half in (halves, 1 - halves))
    found = [r for r in map(_correlation, first, second, strict=False) if np.isfinite(r)]
    return float(2 * np.mean(found) / (1 + abs(np.mean(found)))) if found else np.nan


def human_results(study: Study, ratings: Ratings) -> HumanResults:
    """Within a group, each rating of a surprise is paired with each of a control. Intervals resample raters."""
    raters, entries = ratings.included, defaultdict(list)
    for entry in study.entries:
        entries[entry.clip].append(entry)
    columns = {clip: k for k, clip in enumerate(entries)}
    totals, counts = np.zeros((2, len(raters), len(columns)))
    seen: dict[tuple[str, str], _Seen] = defaultdict(list)
    for who, rater in enumerate(raters):
        for row in rater.rows:
            if (z := rater.z.get(row.number)) is not None and row.clip in columns:
                totals[who, columns[row.clip]] += z
                counts[who, columns[row.clip]] += 1
                for entry in entries[row.clip]:  # an imported rating names no group, and counts in all
                    if row.group in ("", entry.group):
                        seen[entry.group, entry.label].append((who, z))
    groups = {name: group for name, group in study.groups.items() if seen[name, "surprise"] and seen[name, "control"]}
    accuracies = []
    if groups:
        draws = np.random.default_rng(0).multinomial(len(raters), np.full(len(raters), 1 / len(raters)), _RESAMPLES)
        weights = np.c_[np.ones(len(raters)), draws.T].astype(np.float32)
        shares = {name: _ordered_shares(seen[name, "surprise"], seen[name, "control"], weights) for name in groups}
        for subset, members in subsets_of(groups):
            table = np.array([shares[name] for name in members], float)
            means = np.nanmean(table[:, np.isfinite(table).any(axis=0)], axis=0)
            low, high = np.percentile(means, (2.5, 97.5))
            accuracies.append(HumanAccuracy(subset, means[0], low, high, len(members)))
    clips = [
        ClipMean(clip, entries[clip][0].label, entries[clip][0].scenario, int(count), total / count)
        for clip, total, count in zip(columns, totals.sum(axis=0), counts.sum(axis=0), strict=True)
        if count
    ]
    excluded = [(rater.person.participant, rater.excluded) for rater in ratings.raters if rater.excluded]
    return HumanResults(ratings.sample, len(raters), excluded, accuracies, clips, _split_half(totals, counts))


def compare(study: Study, human: HumanResults, model: str, scores: Mapping[str, float]) -> Comparison:
    """The model is measured on the clips that people rated, and no others."""
    both = [clip for clip in human.clips if clip.clip in scores]
    rated = {clip.clip: scores[clip.clip] for clip in both}
    accuracies = {row.subset: row for row in evaluate(list(study.entries), rated).accuracies}
    names = {entry.scenario for entry in study.entries} - {""} or {"all"}
    scenarios = [(row, accuracies[row.subset]) for row in human.accuracies if row.subset in names & accuracies.keys()]
    errors = [ours.relative_accuracy - theirs.relative_accuracy for ours, theirs in scenarios]
    people, machine = np.array([clip.mean_z for clip in both]), np.array(list(rated.values()))
    standard = [(side - side.mean()) / (side.std() or 1) if both else side for side in (machine, people)]
    gaps = [
        Disagreement(clip.clip, clip.label, clip.mean_z, rated[clip.clip], gap)
        for clip, gap in zip(both, (standard[0] - standard[1]).tolist(), strict=True)
    ]
    return Comparison(
        model,
        scenarios,
        float(np.sqrt(np.mean(np.square(errors)))) if errors else np.nan,
        _correlation(people, machine),
        _correlation(rankdata(people), rankdata(machine)),
        sorted(gaps, key=lambda clip: -abs(clip.gap)),
        [clip.clip for clip in human.clips if clip.clip not in scores],
    )
