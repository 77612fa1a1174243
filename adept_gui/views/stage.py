"""One take's row of the window: a title, the video, and the belief."""

from collections.abc import Sequence

from PySide6.QtWidgets import QSplitter, QWidget

from adept_core import palette
from adept_gui.models.bench import MAIN, Bench
from adept_gui.models.take import Take
from adept_gui.views.belief_pane import BeliefPane
from adept_gui.views.video_pane import VideoPane
from adept_gui.views.widgets import ElidedLabel, column, label, row


def _status(take: Take) -> str:
    if take.error:
        return "failed"
    if take.finished and take.analysis:
        return f"score {take.analysis.score:.1f}"
    if not take.results:
        return "starting the model…"
    return f"analysing {len(take.results)} of {max(take.promised, len(take.results))}"


class Stage(QWidget):
    def __init__(self, bench: Bench, side: int, tools: Sequence[QWidget]) -> None:
        super().__init__()
        self._bench, self._side = bench, side
        self.video, self.belief = VideoPane(bench, side), BeliefPane(bench, side)
        self.title, self.status = ElidedLabel("strong"), label(tone="muted", wrap=False)
        self._key = label("●", wrap=False)  # the colour of this take's trace
        self._key.setStyleSheet(f"color: {palette.SURPRISE if side == MAIN else palette.COMPARED}")
        self.panes = QSplitter(childrenCollapsible=False, handleWidth=6)
        for pane in (self.video, self.belief):
            self.panes.addWidget(pane)
        self.panes.setSizes([1000, 1000])
        header = row(self._key, self.title, self.status, *tools)
        header.setStretch(1, 1)
        self.setLayout(layout := column(header, self.panes, spacing=3))
        layout.setStretch(1, 1)
        bench.opened.connect(self._refresh)
        bench.updated.connect(self._refresh)
        self._refresh()
        self.video.refresh()

    def _refresh(self) -> None:
        take = self._bench.takes[self._side]
        self._key.setVisible(take is not None)
        self.title.show_text(take.title if take else "No clip is open")
        self.status.setText(_status(take) if take else "")
