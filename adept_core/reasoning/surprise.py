"""Surprise and its explanation, read off the posterior over stories."""

from collections import deque

import numpy as np

from adept_core.arrays import Floats, Records
from adept_core.reasoning import state
from adept_core.scene.belief import Cause, EventName, Story
from adept_core.scene.colour import colour_name
from adept_core.settings import Score

_EVENTS: dict[int, tuple[EventName, str]] = {
    state.NEW_OBJECT: ("new_object", "{} came out of a place where it was unlikely to be"),
    state.APPEAR: ("appear", "{} appeared in a place that was known to be empty"),
    state.VANISH: ("vanish", "{} disappeared in plain view"),
    state.JUMP: ("jump", "{} jumped to another place"),
    state.PASS_THROUGH: ("pass_through", "{} and another object passed through each other"),
    state.RESIZE: ("resize", "{} changed its size or shape"),
    state.RECOLOUR: ("recolour", "{} changed its colour"),
    state.DEFY_GRAVITY: ("defy_gravity", "{} moved as gravity and the floor do not allow"),
    state.CHANGE_COURSE: ("change_course", "{} did not keep its course and pace while it was hidden"),
    state.CHANGE_LOOK: ("change_look", "{} does not have quite the outline that it had"),
}
_IN_CIRCUMSTANCES = {
    (state.VANISH, state.OUT_OF_VIEW): "{} was expected behind the screen and is not there",
    (state.VANISH, state.WITH_OBJECT): "{} went behind another object and has not come out",
    (state.JUMP, state.OUT_OF_VIEW): "{} got from one place to another without crossing the space between",
    (state.PASS_THROUGH, state.WITH_SCREEN): "the screen and {} passed through each other",
    (state.PASS_THROUGH, state.WITH_WALL): "{} passed through the wall",
}
_KINDS = state.EVENT_KINDS
_STORIES_SHOWN = 4
_FREE = 0.5  # an arrival that costs less is ordinary, and no part of a story's description
_Key = tuple[int, int, int]  # kind, label, circumstance


def _mean_costs(stories: Records, weights: Floats) -> dict[_Key, float]:
    """The posterior mean cost of each event."""
    n, slot = np.nonzero((stories["costs"] > 0) & (weights > 1e-5)[:, None])
    codes = (stories["labels"][n, slot] * _KINDS + stories["kinds"][n, slot]) * 8 + stories["circumstances"][n, slot]
    unique, index = np.unique(codes, return_inverse=True)
    costs = np.bincount(index, weights[n] * stories["costs"][n, slot])
    return {
        (code // 8 % _KINDS, code // 8 // _KINDS, code % 8): cost
        for code, cost in zip(unique.tolist(), costs.tolist(), strict=True)
    }


class SurpriseMeter:
    """Surprise is how far the posterior mean cost of the story rises above its highest within the window."""

    def __init__(self, score: Score) -> None:
        self._window_s = score.window_s
        self._recent: deque[tuple[float, float]] = deque([(-np.inf, 0.0)])  # time and mean cost
        self._event_costs: dict[_Key, float] = {}
        self._names: dict[int, str] = {}
        self._seen_clearly: set[int] = set()

    def learn_names(self, sightings: Records) -> None:
        """Note colours for the sentences. An object keeps the name that it had at its first clear view."""
        for label, rgb, clear in sightings[["label", "rgb", "clear"]].tolist():
            if label not in self._seen_clearly:
                self._names[label] = f"the {colour_name(rgb)} object"
            if clear:
                self._seen_clearly.add(label)

    def measure(self, time_s: float, stories: Records, weights: Floats) -> tuple[float, Cause | None]:
        cost = float(stories["cost"] @ weights)
        while len(self._recent) > 1 and time_s - self._recent[0][0] > self._window_s:
            self._recent.popleft()
        surprise = max(0.0, cost - max(earlier for _, earlier in self._recent))
        self._recent.append((time_s, cost))
        before, now = self._event_costs, _mean_costs(stories, weights)
        self._event_costs = now
        if surprise < 1e-3 or not now:
            return surprise, None
        return surprise, self._cause(max(now, key=lambda key: now[key] - before.get(key, 0.0)))

    def rivals(self, stories: Records, weights: Floats) -> tuple[Story, ...]:
        """The likeliest stories. Those that differ only in ordinary arrivals count as one."""
        keys = stories["key"] + stories["cost"].round().astype(int)  # a key does not say how likely an arrival was
        _, first, index = np.unique(keys, return_index=True, return_inverse=True)
        mass = np.bincount(index, weights)
        rivals: dict[tuple[Cause, ...], float] = {}
        for k in np.argsort(-mass)[: 2 * _STORIES_SHOWN]:
            *_, kinds, labels, circumstances, costs = stories[first[k]].item()
            events = zip(kinds.tolist(), labels.tolist(), circumstances.tolist(), strict=True)
            causes = tuple(sorted({self._cause(key) for key, cost in zip(events, costs, strict=True) if cost > _FREE}))
            rivals[causes] = rivals.get(causes, 0.0) + float(mass[k])
        return tuple(
            sorted((Story(chance, causes) for causes, chance in rivals.items()), reverse=True)[:_STORIES_SHOWN]
        )

    def _cause(self, key: _Key) -> Cause:
        kind, label, circumstance = key
        event, sentence = _EVENTS[kind]
        sentence = _IN_CIRCUMSTANCES.get((kind, circumstance), sentence)
        return Cause(event, label, sentence.format(self._names.get(label, "an object")))
