"""Drawing overlays and diagrams into pictures, with no window and no OpenGL."""

from collections.abc import Iterable

import cv2
import numpy as np
from matplotlib.colors import to_rgb

from adept_core.analysis.diagram import Marks, diagram
from adept_core.analysis.overlays import Layer, Stroke
from adept_core.arrays import Floats, Image, Ints
from adept_core.scene.belief import Belief
from adept_core.scene.camera import orbit_camera, project

_SHIFT = 4  # bits of sub-pixel precision
_PAPER = 248
_VIEW_PITCH_DEG, _VIEW_DISTANCE, _VIEW_TURN = 33.0, 12.0, np.radians(28)


def _fixed(points: Floats) -> Ints:
    return np.asarray((points.clip(-1e4, 1e4) * 2**_SHIFT).round().astype(np.int32))


def draw_strokes(rgb: Image, strokes: Iterable[Stroke]) -> Image:
    picture, thickness = rgb.copy(), max(1, round(len(rgb) / 300))
    for stroke in strokes:
        points, colour = _fixed(stroke.points * rgb.shape[1::-1]), 255 * np.array(to_rgb(stroke.colour))
        paths = np.split(points, len(points) // 2) if stroke.layer == Layer.GHOSTS and not len(points) % 2 else [points]
        cv2.polylines(picture, paths, stroke.closed, colour.tolist(), thickness, cv2.LINE_AA, _SHIFT)
    return picture


def draw_belief(belief: Belief, width: int, height: int) -> Image:
    """The belief from above and to one side."""
    camera = orbit_camera(width, height, _VIEW_PITCH_DEG, _VIEW_DISTANCE, zoom=1.2)
    cos, sin = np.cos(_VIEW_TURN), np.sin(_VIEW_TURN)
    picture, radius = np.full((height, width, 3), _PAPER, np.uint8), 2**_SHIFT * max(1, height // 220)

    def paint(marks: Marks) -> None:
        """Marks of one opacity are laid on together, the furthest first."""
        x, y, z = marks.corners.transpose(2, 0, 1)
        u, v, depth = project(camera, x * cos + y * sin - 0.8, y * cos - x * sin, z)
        pixels, colours = _fixed(np.stack([u, v], axis=2)), (255 * marks.colours[:, :3]).tolist()
        opacities = (marks.colours[:, 3] * (2 if marks is parts.bodies else 1)).clip(max=1).round(1)
        for opacity in np.unique(opacities[opacities > 0]):
            layer, chosen = picture.copy(), np.flatnonzero((opacities == opacity) & (depth.min(axis=1) > 0.5))
            for k in chosen[np.argsort(-depth[chosen].mean(axis=1))]:
                if marks is parts.points:
                    cv2.circle(layer, pixels[k, 0].tolist(), radius, colours[k], -1, cv2.LINE_AA, _SHIFT)
                else:
                    cv2.fillConvexPoly(layer, pixels[k], colours[k], cv2.LINE_AA, _SHIFT)
            cv2.addWeighted(layer, float(opacity), picture, 1 - float(opacity), 0, picture)

    parts = diagram(belief)
    for marks in (parts.shadows, parts.lines, parts.bodies, parts.points):
        paint(marks)
    return picture
