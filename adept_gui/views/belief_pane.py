"""The model's belief in 3D."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QOpenGLContext
from PySide6.QtWidgets import QWidget
lazy from vispy import scene

from adept_core.analysis.diagram import Diagram, Marks, diagram, floor_grid
from adept_core.scene import cuboid
from adept_core.scene.belief import Belief
from adept_core.scene.camera import orbit_camera, unproject
from adept_gui.models.bench import Bench
from adept_gui.views import theme
from adept_gui.views.widgets import column, label
lazy from adept_gui.views.marks_visual import MarksNode

VIEWS = ("orbit", "camera", "top")
_MODES = ("triangles", "triangles", "lines", "points")  # of a Diagram's parts
_AXES = {"+x": (2.5, 0.5, 0), "+y": (0.5, 2.5, 0)}
_CLICK_PX, _PICK_PX = 4, 45
_NO_OPENGL = "The 3D view needs OpenGL, which this display lacks (remote desktops often do). All else works."


class BeliefPane(QWidget):
    def __init__(self, bench: Bench, side: int) -> None:
        super().__init__()
        self._bench, self._side = bench, side
        self._belief: Belief | None = None
        self._drawn: tuple[int, int | None] | None = None
        self._view_name = VIEWS[0]
        self.canvas: Any = None
        self.setMinimumSize(200, 130)
        if not QOpenGLContext().create():
            self.setLayout(column(notice := label(_NO_OPENGL, "muted"), margin=16))
            notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
            return
        self._build_scene()
        self.setToolTip("Click an object to select it. Drag to turn, Shift-drag to pan, scroll to zoom.")
        for signal in (bench.opened, bench.updated, bench.restyled, bench.playhead.moved):
            signal.connect(self.refresh)
        self.set_view(self._view_name)
        self.refresh()

    def _build_scene(self) -> None:
        self.canvas = scene.SceneCanvas(app="pyside6", keys=None, bgcolor=theme.colour(theme.BASE).name())
        self._view = self.canvas.central_widget.add_view()
        self._view.camera = scene.TurntableCamera(up="z")
        self._visuals = [MarksNode(mode, parent=self._view.scene) for mode in _MODES]
        shadows, bodies, lines, points = self._visuals
        for order, visual in enumerate((shadows, lines, bodies, points)):
            visual.order = order
            visual.set_gl_state("translucent", depth_test=False, cull_face=False)
            visual.update_gl_state(blend_func=("src_alpha", "one_minus_src_alpha", "zero", "one"))
        self.canvas.events.mouse_release.connect(self._pick)
        self.setLayout(column(self.canvas.native))
        # In a window of its own, so that OpenGL need not compose all the other panes with it.
        self.canvas.native.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
        self.canvas.native.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        self._axes = {label(name, "muted", wrap=False): place for name, place in _AXES.items()}
        for name in self._axes:
            name.setParent(self.canvas.native)
            name.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.canvas.events.draw.connect(self._place_axes, position="last")

    def _on_canvas(self, point: ArrayLike) -> tuple[float, float]:
        x, y, _, w = self._visuals[0].get_transform("visual", "canvas").map(np.array(point, float))
        return x / w, y / w

    def _place_axes(self, event: object) -> None:
        for name, place in self._axes.items():
            name.move(*np.clip(np.nan_to_num(self._on_canvas(place)), -1e4, 1e4).astype(int).tolist())

    def warm_up(self) -> None:
        """Draw every kind of mark once, unseen, so that the first belief need not wait for shaders to compile."""
        if self.canvas:
            self._draw(Diagram(*(Marks(np.zeros((1, k, 3), "f4"), np.zeros((1, 4), "f4")) for k in (3, 3, 2, 1))))
            self.canvas.native.grabFramebuffer()
            self._draw(None)

    def set_view(self, name: str) -> None:
        self._view_name = name
        if not self.canvas:
            return
        state = {"center": (-0.3, 0, 0), "azimuth": 116, "elevation": 36, "fov": 28, "distance": 11.5}
        if name == "top":
            state = {"center": (-0.8, 0, 0), "azimuth": 90, "elevation": 90, "fov": 12, "distance": 44}
        elif name == "camera":
            eye = self._belief.camera if self._belief else orbit_camera()
            distance = eye.z / eye.sin
            centre = unproject(eye, eye.width / 2, eye.height / 2, distance)
            fov = 2 * math.degrees(math.atan(eye.height / 2 / eye.focal))
            state = {"center": centre, "azimuth": 90, "elevation": eye.pitch_deg, "fov": fov, "distance": distance}
        for key, value in state.items():
            setattr(self._view.camera, key, value)

    def refresh(self) -> None:
        take, selected = self._bench.takes[self._side], self._bench.selected(self._side)
        result = take and take.result_at(self._bench.playhead.time_s)
        before, self._belief = self._belief, result.belief if result else None
        if self._drawn == (id(self._belief), selected):
            return
        self._drawn = id(self._belief), selected
        if self._view_name == "camera" and self._belief and (not before or before.camera != self._belief.camera):
            self.set_view("camera")
        self._draw(diagram(self._belief, selected) if self._belief else None)

    def _draw(self, parts: Diagram | None) -> None:
        for visual, marks in zip(self._visuals, parts or (None, None, floor_grid(), None), strict=True):
            visual.show_marks(marks)
        self.canvas.update()

    def places(self) -> dict[int, tuple[float, float]]:
        """Where in the pane each object and occluder is drawn."""
        if not self._belief:
            return {}
        centres = {label: position for label, _, _, position, *_ in self._belief.objects.tolist()}
        centres |= {label: cuboid.centre(shape) for label, _, shape, *_ in self._belief.occluders.tolist()}
        return {label: self._on_canvas(centre) for label, centre in centres.items()}

    def _pick(self, event: Any) -> None:
        if event.press_event is None or math.dist(event.pos, event.press_event.pos) < _CLICK_PX:
            near = {label: gap for label, at in self.places().items() if (gap := math.dist(at, event.pos)) < _PICK_PX}
            self._bench.select(self._side, min(near, key=near.__getitem__, default=None))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.canvas:
            self.canvas.bgcolor = theme.colour(theme.BASE).name()
