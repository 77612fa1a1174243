"""The paper's Table 1 for the clips of the library, and the pairs behind its errors."""

from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from adept_core.evaluation.metrics import PAPER, Evaluation, Pair
from adept_gui.models.bench import Bench
from adept_gui.views.widgets import add_row, column, label, table

_MOST_PAIRS = 300
_NO_GROUPS = "To see how often surprises outscore their controls, open a folder with a clips.csv or with ADEPT's names."


class ResultsPanel(QWidget):
    _evaluated = Signal(object)  # a finished Future

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._subset = "all"
        self._shown: list[Pair] = []
        self._evaluator = ThreadPoolExecutor(1)  # the intervals of a large library take too long for the event loop
        self._evaluated.connect(self._show)
        self.note, self._heading = label(tone="muted"), label(tone="heading")
        self.table, self.pairs = (table("Subset", "Ours", "Paper", "Wrong"), table("Surprise, control", "Scores"))
        self.table.itemClicked.connect(self._choose_subset)
        self.pairs.itemClicked.connect(self._open_pair)
        self.setLayout(layout := column(self.note, self.table, self._heading, self.pairs, margin=6))
        layout.setStretch(1, 5)
        layout.setStretch(3, 4)
        self._later = QTimer(self, singleShot=True, interval=400)
        self._later.timeout.connect(self.refresh)
        for signal in (bench.library.updated, bench.library.reset):
            signal.connect(self._refresh_soon)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _refresh_soon(self) -> None:
        if self.isVisible() and not self._later.isActive():
            self._later.start()

    def refresh(self) -> None:
        self._evaluator.submit(self._bench.library.evaluation()).add_done_callback(self._evaluated.emit)

    def stop(self) -> None:
        self.hide()  # or a last change to the library would start the timer again
        self._later.stop()
        self._evaluator.shutdown()

    def _show(self, future: Future[Evaluation]) -> None:
        evaluation = future.result()

        def wrong_in(subset: str) -> list[Pair]:
            return [pair for pair in evaluation.wrong_pairs if subset in ("all", pair.scenario, pair.shape_class)]

        scrolled = self.table.verticalScrollBar().value()
        self.table.clear()
        for subset, accuracy, low, high, auc, groups in evaluation.accuracies:
            tip = f"{subset}: 95% interval {low:.2f} to {high:.2f}, AUC {auc:.2f}, {groups} groups."
            tip += "\nThe paper's figure is for its own clips."
            paper = f"{PAPER[subset]:.2f}" if subset in PAPER else ""
            add_row(self.table, tip, subset, f"{accuracy:.2f}", paper, str(len(wrong_in(subset)))).setSelected(
                subset == self._subset
            )
        self.table.verticalScrollBar().setValue(scrolled)
        lacking = len({entry.clip for entry in evaluation.missing})
        note = "Relative accuracy. Click a row for its errors." + f" {lacking} clips have no score yet." * bool(lacking)
        self.note.setText(note if evaluation.accuracies or lacking else _NO_GROUPS)

        wrong = wrong_in(self._subset)
        worst = f", the worst {_MOST_PAIRS} shown" * (len(wrong) > _MOST_PAIRS)
        self._heading.setText(f"Wrongly ordered pairs in {self._subset}: {len(wrong) or 'none'}{worst}")
        if wrong[:_MOST_PAIRS] != self._shown:
            self._shown = wrong[:_MOST_PAIRS]
            self.pairs.clear()
            for pair in self._shown:
                names = f"{pair.surprise_clip}\n{pair.control_clip}"
                add_row(
                    self.pairs,
                    f"{names}\nClick to compare them.",
                    names,
                    f"{pair.surprise_score:.1f}\n{pair.control_score:.1f}",
                )

    def _choose_subset(self, item: QTreeWidgetItem) -> None:
        self._subset = item.text(0)
        QTimer.singleShot(0, self, self.refresh)  # not while Qt is still handling the click on this item

    def _open_pair(self, item: QTreeWidgetItem) -> None:
        pair, library = self._shown[self.pairs.indexOfTopLevelItem(item)], self._bench.library
        self._bench.show(library.named(pair.surprise_clip).path)
        self._bench.compare(library.named(pair.control_clip).path)
