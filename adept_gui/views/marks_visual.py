"""Coloured triangles, lines or points in a VisPy scene. VisPy's own meshes rebuild their shaders for all new data."""

from typing import Any

import numpy as np
from vispy import gloo, scene, visuals

from adept_core.analysis.diagram import Marks

_VERTEX = """
attribute vec3 place;
attribute vec4 colour;
uniform float pixel_scale;
varying vec4 shade;
void main() {
    gl_Position = $transform(vec4(place, 1.0));
    gl_PointSize = pixel_scale * (1.0 + 2.0 * colour.a);
    shade = colour;
}
"""
_FRAGMENT = "varying vec4 shade; void main() { gl_FragColor = shade; }"


class MarksVisual(visuals.Visual):  # type: ignore[misc]
    def __init__(self, mode: str) -> None:
        super().__init__(_VERTEX, _FRAGMENT)
        self._draw_mode, self._empty = mode, True
        self.shared_program["place"] = self._places = gloo.VertexBuffer(np.zeros((1, 3), np.float32))
        self.shared_program["colour"] = self._colours = gloo.VertexBuffer(np.zeros((1, 4), np.float32))

    def show_marks(self, marks: Marks | None) -> None:
        self._empty = not (marks and len(marks.corners))
        if marks and not self._empty:
            self._places.set_data(marks.corners.reshape(-1, 3))
            self._colours.set_data(np.repeat(marks.colours, marks.corners.shape[1], axis=0))

    def _prepare_transforms(self, view: Any) -> None:
        view.view_program.vert["transform"] = view.get_transform()

    def _prepare_draw(self, view: Any) -> bool:
        self.shared_program["pixel_scale"] = view.transforms.pixel_scale
        return not self._empty


MarksNode = scene.visuals.create_visual_node(MarksVisual)
