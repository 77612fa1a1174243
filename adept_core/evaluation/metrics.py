"""Relative accuracy (the paper's section 5.1), its bootstrap interval, and AUC."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from adept_core.clips.manifest import ADEPT_SCENARIOS, SHAPE_CLASSES, Entry

_RESAMPLES = 2000
_USUAL_ORDER = {name: rank for rank, name in enumerate((*ADEPT_SCENARIOS, *SHAPE_CLASSES))}
# Smith et al. (2019), Table 1.
PAPER = {
    "all": 0.79,
    "create": 0.77,
    "vanish": 0.83,
    "short-overturn": 0.79,
    "long-overturn": 0.73,
    "visible-discontinuous": 0.80,
    "invisible-discontinuous": 0.79,
    "delay": 0.76,
    "block": 0.68,
    "geometric": 0.84,
    "real-life": 0.85,
    "in-class": 0.79,
    "out-class": 0.68,
}


PAPER_AVERAGES = {"encoder-decoder": 0.57, "gan": 0.63, "lstm": 0.47, "adept": 0.79}


class Difference(NamedTuple):
    subset: str
    difference: float
    low: float
    high: float
    groups: int


class Accuracy(NamedTuple):
    subset: str
    relative_accuracy: float
    low: float
    high: float
    auc: float
    groups: int


class Pair(NamedTuple):
    """A surprise that does not outscore one of its controls."""

    group: str
    scenario: str
    shape_class: str
    surprise_clip: str
    control_clip: str
    surprise_score: float
    control_score: float


@dataclass(frozen=True)
class Evaluation:
    accuracies: list[Accuracy]  # all; each scenario; each shape class
    wrong_pairs: list[Pair]
    missing: list[Entry]  # listed, but with no score
    unpaired: list[str]  # groups that are left with no surprise or no control, and so do not count
    shares: dict[str, dict[str, float]]  # for each subset, each of its groups' accuracy


def ordered_share(surprises: ArrayLike, controls: ArrayLike) -> float:
    """The share of pairs in which the surprise scores higher, a tie counting one half."""
    ranked, scores = np.sort(controls), np.asarray(surprises)
    below = np.searchsorted(ranked, scores, "left") + np.searchsorted(ranked, scores, "right")
    return float(below.mean() / (2 * len(ranked)))


def _split(entries: Iterable[Entry], scores: Mapping[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    sides: dict[str, dict[str, float]] = defaultdict(dict)
    for entry in entries:
        if entry.clip in scores:
            sides[entry.label][entry.clip] = scores[entry.clip]
    return sides["surprise"], sides["control"]


def _share(entries: Iterable[Entry], scores: Mapping[str, float]) -> float:
    return ordered_share(*(list(side.values()) for side in _split(entries, scores)))


def _mean_with_interval(of_groups: Iterable[float]) -> tuple[float, float, float]:
    values, counts = np.unique(list(of_groups), return_counts=True)
    total = counts.sum()
    resampled = np.random.default_rng(0).multinomial(total, counts / total, _RESAMPLES) @ values / total
    low, high = np.percentile(resampled, (2.5, 97.5)).tolist()
    return float(values @ counts / total), low, high


def differences(first: Evaluation, second: Evaluation) -> list[Difference]:
    """A paired bootstrap, over the groups that both have."""
    found = []
    for subset, ours in first.shares.items():
        if gaps := [ours[group] - share for group, share in second.shares.get(subset, {}).items() if group in ours]:
            found.append(Difference(subset, *_mean_with_interval(gaps), len(gaps)))
    return found


def subsets_of(groups: Mapping[str, list[Entry]]) -> list[tuple[str, list[str]]]:
    """The names of the groups in all, in each scenario, and in each shape class."""
    subsets = [("all", list(groups))] if groups else []
    for field in ("scenario", "shape_class"):
        members: dict[str, list[str]] = defaultdict(list)
        for name, group in groups.items():
            for subset in {getattr(entry, field) for entry in group} - {""}:
                members[subset].append(name)
        subsets += sorted(members.items(), key=lambda item: (_USUAL_ORDER.get(item[0], len(_USUAL_ORDER)), item[0]))
    return subsets


def evaluate(entries: list[Entry], scores: Mapping[str, float]) -> Evaluation:
    """`scores` is keyed by the entries' `clip`. The interval resamples groups; AUC pools a subset's clips."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.group:
            groups[entry.group].append(entry)
    paired = {name: group for name, group in groups.items() if all(_split(group, scores))}
    wrong = []
    for name, group in paired.items():
        surprises, controls = _split(group, scores)
        wrong += [
            Pair(name, group[0].scenario, group[0].shape_class, surprise, control, high, low)
            for surprise, high in surprises.items()
            for control, low in controls.items()
            if high <= low
        ]
    of_group = {name: _share(group, scores) for name, group in paired.items()}
    subsets = [(subset, {name: of_group[name] for name in names}) for subset, names in subsets_of(paired)]
    return Evaluation(
        [
            Accuracy(subset, *_mean_with_interval(shares.values()), auc, len(shares))
            for subset, shares in subsets
            for auc in [_share((entry for name in shares for entry in paired[name]), scores)]
        ],
        sorted(wrong, key=lambda pair: pair.surprise_score - pair.control_score),
        [entry for entry in entries if entry.clip not in scores],
        [name for name in groups if name not in paired],
        dict(subsets),
    )
