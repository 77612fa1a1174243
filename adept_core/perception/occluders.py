"""Following screens and walls from frame to frame.

One frame can leave a cuboid in doubt (edge on, cut by the frame, half hidden), so each fit starts from
what earlier frames have shown: its size and hinge persist, and its tilt changes smoothly.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from adept_core.arrays import Floats, Records
from adept_core.perception.cuboid_fit import Fit, Gaussian, distances, fit_cuboid
from adept_core.perception.segments import OBJECT, SAME_PAINT, SCREEN, WALL, Segments
from adept_core.scene.camera import Camera, project, ray
from adept_core.scene.colour import paint_distance
from adept_core.scene.cuboid import HX, TALL, THICK, TILT, WIDE, YAW, centre
from adept_core.scene.observation import OCCLUDER

MAX_OCCLUDERS = 8
_FIRST_SD = {SCREEN: (3, 3, 0.25, 0.5, 0.012, 1, 0.6), WALL: (3, 3, 0.3, 1e-3, 0.8, 0.4, 1)}
_DRIFT_PER_ROOT_S = {  # standard deviations
    SCREEN: np.array([0.03, 0.08, 0.01, 0.12, 0.001, 0.004, 0.004]),
    WALL: np.array([0.01, 0.02, 0.004, 1e-4, 0.004, 0.002, 0.004]),
}
_SCREEN_THICKNESS = 0.04
_NEARLY_FLAT = math.radians(78)
_POOR_MISFIT, _REFIT_GAIN = 8.0, 5.0  # nats
_REFIT_EVERY_S = 0.15
_MOST_TRUST_S = 0.6  # a track that has fitted well outlasts so long a run of poor masks
_FIRM_TRUST_S, _AT_REST = 0.25, math.radians(6)
_TILT_GUESS_NATS = 2.0  # the most that disagreeing with the derenderer costs
_SMALLEST_WHOLE_PX = 80
_INSIDE_PX, _ALONG_PX = 8, 3
_LARGEST_CHIP_CELLS, _CHIP_MARGIN_PX = 120, 1.0
_GONE_AFTER_S = 0.2
_SMOOTHING_S = 0.15


@dataclass
class _Track:
    label: int
    kind: int
    belief: Gaussian
    rgb: Floats
    turn_rate: float = 0.0
    missing_s: float = 0.0
    trust_s: float = 0.0
    visible: bool = True
    firm: bool = False

    def predictions(self, dt: float) -> Iterator[Gaussian]:
        mean = self.belief.mean.copy()
        mean[TILT] = max(-np.pi / 2, min(mean[TILT] + self.turn_rate * dt, np.pi / 2))
        covariance = self.belief.covariance + np.diag(_DRIFT_PER_ROOT_S[self.kind] ** 2 * dt)
        yield Gaussian(mean, covariance)
        if abs(mean[TILT]) > _NEARLY_FLAT:  # lying down, it may as well be hinged at its other end
            reach = math.copysign(2, mean[TILT]) * np.array([math.cos(mean[YAW]), math.sin(mean[YAW])])
            turned = np.eye(7)
            turned[TILT, TILT], turned[:2, TALL], turned[:2, THICK] = -1, reach, reach
            yield Gaussian(turned @ mean, turned @ covariance @ turned.T)


def is_large(segments: Segments, segment: int) -> bool:
    """Whether a segment is large enough to be a whole screen or wall."""
    left, top, right, bottom = segments.boxes[segment]
    return bool(max(right - left, bottom - top) >= _SMALLEST_WHOLE_PX)


def _first_guess(camera: Camera, points: Floats, kind: int, tilt: float) -> Gaussian:
    """A cuboid of a given tilt that roughly fills the box about an outline."""
    (left, top), (right, bottom) = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    elevation = -ray(camera, left, bottom)[2]
    hinged_at_top = tilt > math.acos(min(1, max(0, elevation)))
    dx, dy, dz = ray(camera, (left + right) / 2, top if hinged_at_top else bottom)
    depth = camera.z / max(-dz, 0.05)
    wide, high = np.array([right - left, bottom - top]) / 2 * depth / camera.focal
    mean = np.array([camera.x + dx * depth, dy * depth, 0, tilt, _SCREEN_THICKNESS, wide, high])
    if kind == WALL:
        mean[[HX, THICK, WIDE, TALL]] = mean[HX] - 0.8, 0.8, min(wide, 0.3), 0.8 * high
    else:
        mean[TALL] = min(1.5, high / max(0.25, abs(math.cos(tilt + math.asin(np.clip(elevation, -1, 1))))))
    return Gaussian(mean, np.diag(np.square(_FIRST_SD[kind])))


def resting_misfit(camera: Camera, points: Floats) -> float:
    """How poorly an outline fits a wall, or a screen that is upright or flat."""
    costs = []
    for kind, tilt in ((SCREEN, 0.0), (SCREEN, np.pi / 2), (WALL, 0.0)):
        guess = _first_guess(camera, points, kind, tilt)
        guess.covariance[TILT, TILT] = 1e-6
        costs.append(fit_cuboid(camera, points, guess, 12).cost)
    return min(costs)


def _fit_afresh(camera: Camera, points: Floats, kinds: Floats, tilt_guess: float) -> tuple[int, Fit]:
    """The best of several starts. The networks' guesses at kind and tilt settle what the outline leaves open."""
    starts = [(SCREEN, tilt) for tilt in (tilt_guess, -0.8, 0.0, 0.8, 1.2, np.pi / 2)] + [(WALL, 0.0)]
    fits = [(kind, fit_cuboid(camera, points, _first_guess(camera, points, kind, tilt), 30)) for kind, tilt in starts]

    def cost(candidate: tuple[int, Fit]) -> float:
        kind, fit = candidate
        disagreement = abs(math.sin(fit.posterior.mean[TILT] - tilt_guess))
        return fit.cost - math.log(kinds[kind] + 1e-3) + _TILT_GUESS_NATS * disagreement

    return min(fits, key=cost)


class OccluderTracker:
    def __init__(self, camera: Camera, new_label: Callable[[], int]) -> None:
        self._camera, self._new_label = camera, new_label
        self._tracks: list[_Track] = []

    def update(
        self, segments: Segments, chosen: list[int], dt: float, guess_tilt: Callable[[int], float]
    ) -> tuple[Records, dict[int, int]]:
        """Returns an OCCLUDER for each track, and the label that each chosen segment was given."""
        labels: dict[int, int] = {}
        for segment in sorted(chosen, key=lambda i: -segments.cells[i]):
            track = self._owner(segments, segment, dt)
            if track is None and is_large(segments, segment) and len(self._tracks) < MAX_OCCLUDERS:
                points = segments.outline_points(segment)
                kind, fit = _fit_afresh(self._camera, points, segments.kinds[segment], guess_tilt(segment))
                track = _Track(self._new_label(), kind, fit.posterior, segments.rgb[segment])
                self._tracks.append(track)
            if track is not None:
                labels[segment] = track.label
        for track in self._tracks:
            parts = [segment for segment, label in labels.items() if label == track.label]
            track.visible = bool(parts)
            if parts:
                self._follow(track, segments, parts, dt, guess_tilt)
            elif not self._hidden(track, segments):
                track.missing_s += dt
        self._tracks = [track for track in self._tracks if track.missing_s < _GONE_AFTER_S]
        return np.array([(t.label, t.visible, t.belief.mean, t.rgb, t.firm) for t in self._tracks], OCCLUDER), labels

    def is_object(self, segments: Segments, segment: int, objectness: float, dt: float) -> bool:
        """The segmenter's verdict, except where the size and the known occluders show it to be wrong."""
        if objectness > 0.5:  # unless it lies on an occluder of its own colour, and is small or shares its outline
            for track in self._tracks:
                if paint_distance(track.rgb, segments.rgb[segment]) < SAME_PAINT:
                    outside = distances(self._camera, track.belief.mean, segments.outline_points(segment))[0]
                    small = segments.cells[segment] <= _LARGEST_CHIP_CELLS
                    if outside.mean() < _CHIP_MARGIN_PX and (small or (np.abs(outside) < _ALONG_PX).mean() > 0.4):
                        return False
            return True
        box, others = segments.boxes[segment], np.arange(len(segments)) != segment
        cut = box[:2].min() <= 0 or (box[2:] >= self._camera[:2]).any()
        cut = cut or segments.borders[segment, others & (segments.kinds[:, OBJECT] < 0.5), 0].any()
        return not (cut or is_large(segments, segment) or self._owner(segments, segment, dt))

    def _owner(self, segments: Segments, segment: int, dt: float) -> _Track | None:
        """The track whose predicted silhouette holds most of a segment, if they also look alike."""
        points, best, best_score = segments.outline_points(segment), None, 0.0
        for track in self._tracks:
            outside = distances(self._camera, next(track.predictions(dt)).mean, points)[0]
            inside, along = (np.count_nonzero(gap < _INSIDE_PX) / len(points) for gap in (outside, np.abs(outside)))
            alike = paint_distance(track.rgb, segments.rgb[segment]) < 2 * SAME_PAINT
            score = inside + along + segments.kinds[segment, track.kind] / 2 + alike
            if (inside > 0.3 if alike else max(along, inside - 0.3) > 0.6) and score > best_score:
                best, best_score = track, score
        return best

    def _follow(
        self, track: _Track, segments: Segments, parts: list[int], dt: float, guess_tilt: Callable[[int], float]
    ) -> None:
        points = segments.outline_points(*parts)
        fit = min((fit_cuboid(self._camera, points, prior, 8) for prior in track.predictions(dt)), key=lambda f: f.cost)
        turn = fit.posterior.mean[TILT] - track.belief.mean[TILT]
        blend = 1 - math.exp(-dt / _SMOOTHING_S)
        track.turn_rate = track.turn_rate + blend * (turn / dt - track.turn_rate) if abs(turn) < 1 else 0.0
        track.rgb = track.rgb + blend * (segments.rgb[parts[0]] - track.rgb)
        track.missing_s = 0.0
        track.trust_s = min(_MOST_TRUST_S, track.trust_s + (dt if fit.cost < _POOR_MISFIT else -dt))
        if track.trust_s < 0:
            track.trust_s = _REFIT_EVERY_S
            kind, fresh = _fit_afresh(self._camera, points, segments.kinds[parts[0]], guess_tilt(parts[0]))
            track.firm &= track.kind == WALL  # a screen that fits poorly may have been lifted
            if fresh.cost < fit.cost - _REFIT_GAIN:
                track.kind, track.turn_rate, track.firm, fit = kind, 0.0, False, fresh
        # A wrong camera, or a screen that is lifted, mostly gives a pose that nothing at rest would have.
        lean = abs(fit.posterior.mean[TILT])
        track.firm |= bool(track.trust_s > _FIRM_TRUST_S and min(lean, np.pi / 2 - lean) < _AT_REST)
        track.belief = fit.posterior

    def _hidden(self, track: _Track, segments: Segments) -> bool:
        """Whether some other body is seen where the track's centre should be."""
        u, v, _ = project(self._camera, *centre(track.belief.mean))
        rows, columns = segments.index.shape
        row, column = int(v * rows / self._camera.height), int(u * columns / self._camera.width)
        if not (0 <= row < rows and 0 <= column < columns) or segments.index[row, column] < 0:
            return False
        return paint_distance(track.rgb, segments.rgb[segments.index[row, column]]) > SAME_PAINT
