"""Which groups a study has, and which clip of each a participant sees, in what order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
lazy from scipy.optimize import linear_sum_assignment

from adept_core.clips.manifest import LABELS, Entry
from adept_core.errors import InputError
from adept_core.study.design import Design

Groups = dict[str, list[Entry]]
Counts = Mapping[tuple[str, str], int]  # how often each group's clip has been given out
_TRIES = 40
_WRONG_LABEL, _NOT_ITS_CLIP = 1e7, 1e12


class Trial(NamedTuple):
    phase: Literal["practice", "main", "check"]
    clip: str = ""
    group: str = ""
    label: str = ""
    scenario: str = ""
    target: int | None = None  # the rating that an attention check asks for


def paired_groups(entries: Iterable[Entry]) -> Groups:
    """Those with both a surprise and a control."""
    groups: Groups = defaultdict(list)
    for entry in entries:
        groups[entry.group].append(entry)
    return {name: group for name, group in groups.items() if name and {e.label for e in group} == set(LABELS)}


def choose_groups(groups: Groups, most: int, seed: int) -> list[str]:
    """Spread as evenly as may be over scenarios, and within each over shape classes."""
    names, used = list(groups), Counter[object]()
    left, chosen = [names[k] for k in np.random.default_rng(seed).permutation(len(names))], set[str]()

    def cells(name: str) -> tuple[object, ...]:
        first = groups[name][0]
        return (first.scenario,), (first.scenario, first.shape_class), first.shape_class

    while left and len(chosen) < most:
        chosen.add(name := min(left, key=lambda name: [used[cell] for cell in cells(name)]))
        left.remove(name)
        used.update(cells(name))
    return [name for name in names if name in chosen]


def _surprises(groups: Groups, excess: Mapping[str, int], rng: Generator) -> set[str]:
    """Half of each scenario's groups, and half of all: those whose surprise has been shown least."""
    rank = {name: excess[name] + rng.random() - 0.5 for name in groups}
    scenarios = defaultdict(list)
    for name in sorted(groups, key=rank.__getitem__):
        scenarios[groups[name][0].scenario].append(name)
    odd = sorted((names[len(names) // 2] for names in scenarios.values() if len(names) % 2), key=rank.__getitem__)
    chosen = {name for names in (*scenarios.values(), odd) for name in names[: len(names) // 2]}
    return chosen | {odd[len(odd) // 2]} if len(odd) % 2 and rank[odd[len(odd) // 2]] < 0 else chosen


def _match(groups: Groups, surprises: set[str], counts: Counts, rng: Generator) -> tuple[int, list[Entry]]:
    """A different clip for each group, the least shown first; and how many could not have the wanted label."""
    clips = {clip: k for k, clip in enumerate(dict.fromkeys(e.clip for group in groups.values() for e in group))}
    costs = np.full((len(groups), max(len(clips), len(groups))), _NOT_ITS_CLIP)
    for row, (name, group) in enumerate(groups.items()):
        for entry in group:
            wrong = (entry.label == "surprise") != (name in surprises)
            costs[row, clips[entry.clip]] = _WRONG_LABEL * wrong + counts.get((name, entry.clip), 0) + rng.random() / 2
    rows, columns = linear_sum_assignment(costs)
    if costs[rows, columns].max() >= _NOT_ITS_CLIP:
        raise InputError("the groups share so many clips that a participant would have to see one twice")
    chosen = [next(e for e in group if clips[e.clip] == k) for group, k in zip(groups.values(), columns, strict=True)]
    return int((costs[rows, columns] >= _WRONG_LABEL).sum()), chosen


def assign(groups: Groups, counts: Counts, rng: Generator) -> list[Entry]:
    """One clip of each group. Where groups share clips, it also leaves the next participant a way to even up."""
    excess = {
        name: sum(counts.get((name, e.clip), 0) * (1 if e.label == "surprise" else -1) for e in group)
        for name, group in groups.items()
    }
    tried = []
    for _ in range(_TRIES):
        surprises = _surprises(groups, excess, rng)
        wrong, chosen = _match(groups, surprises, counts, rng)
        tried.append((2 * wrong + _match(groups, set(groups) - surprises, counts, rng)[0], chosen))
        if not tried[-1][0]:
            break
    return min(tried, key=lambda attempt: attempt[0])[1]


def plan_trials(design: Design, groups: Groups, counts: Counts, rng: Generator) -> list[Trial]:
    chosen = assign(groups, counts, rng)
    trials = [Trial("main", *chosen[k][:4]) for k in rng.permutation(len(chosen))]
    stretches = np.linspace(0, len(trials), design.attention_checks + 1)
    for k in reversed(range(design.attention_checks)):  # one in each equal stretch
        trials.insert(1 + int(rng.uniform(stretches[k], stretches[k + 1])), Trial("check", target=100 * (k % 2)))
    return [Trial("practice", clip) for clip in design.practice_clips] + trials
