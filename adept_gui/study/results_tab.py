"""People's accuracy, and where the models part from them."""

from pathlib import PurePosixPath

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QTreeWidgetItem, QWidget

from adept_core.study.results import Comparison, HumanResults
from adept_core.tables import figure_text
from adept_gui.views.widgets import add_row, column, label, row, table

_MOST_CLIPS = 100


class ResultsTab(QWidget):
    clip_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.fits = label(tone="strong"), label(tone="muted")
        self.accuracy = table("Subset", "People", "95% interval", "Model")
        self.disagreements = table("Clip", "Label", "Mean z", "Score")
        self.disagreements.itemClicked.connect(self._choose)
        self.plot, self._picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter), QPixmap()
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        heading = label("Where the model disagrees most. Click a clip to see why.", "heading")
        (right := column(self.plot, self.fits)).setStretch(0, 1)
        both = row(column(self.accuracy, heading, self.disagreements), right, spacing=12)
        both.setStretch(0, 4)
        both.setStretch(1, 5)
        self.setLayout(layout := column(self.headline, both, margin=10))
        layout.setStretch(1, 1)

    def clear(self, text: str) -> None:
        self.headline.setText(text)
        self._picture = QPixmap()
        for part in (self.accuracy, self.disagreements, self.plot, self.fits):
            part.clear()

    def show_results(self, headline: str, human: HumanResults, comparisons: list[Comparison], png: bytes) -> None:
        self.clear(headline)
        model = {people.subset: row.relative_accuracy for c in comparisons[:1] for people, row in c.scenarios}
        for subset, accuracy, low, high, groups in human.accuracies:
            theirs = f"{model[subset]:.2f}" if subset in model else ""
            add_row(self.accuracy, f"{groups} groups", subset, f"{accuracy:.2f}", f"{low:.2f} to {high:.2f}", theirs)
        for clip, kind, mean_z, score, _ in comparisons[0].disagreements[:_MOST_CLIPS] if comparisons else ():
            item = add_row(self.disagreements, clip, PurePosixPath(clip).stem, kind, f"{mean_z:.2f}", f"{score:.1f}")
            item.setData(0, Qt.ItemDataRole.UserRole, clip)
        self.fits.setText(
            "\n".join(
                f"{c.model}: RMSE {figure_text(c.rmse, 3)} over scenarios; "
                f"r = {figure_text(c.pearson)} over {len(c.disagreements)} clips."
                + f" {len(c.unscored)} clips have no score."
                * bool(c.unscored)
                for c in comparisons
            )
        )
        self._picture.loadFromData(png)
        self._fit_plot()

    def _choose(self, item: QTreeWidgetItem) -> None:
        self.clip_chosen.emit(item.data(0, Qt.ItemDataRole.UserRole))

    def _fit_plot(self) -> None:
        if not self._picture.isNull():
            modes = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            fitted = self._picture.scaled(self.plot.size() * self.devicePixelRatioF(), *modes)
            fitted.setDevicePixelRatio(self.devicePixelRatioF())
            self.plot.setPixmap(fitted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_plot()
