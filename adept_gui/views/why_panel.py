"""Why the model is, or is not, surprised at the current frame."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QTabBar, QWidget

from adept_core.analysis.diagram import display_colour
from adept_core.analysis.models import ADEPT
from adept_core.scene.belief import Belief
from adept_core.scene.colour import colour_name
from adept_gui.models.bench import COMPARED, MAIN, Bench
from adept_gui.models.take import Take
from adept_gui.views import theme
from adept_gui.views.widgets import Bar, Bars, button, column, label, scrolling

_LEAD_S = 0.2  # an event's sentence shows from just before its peak


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def _explanation(take: Take, frame: int) -> str:
    if not (analysis := take.analysis) or frame >= len(analysis.frames):
        return ""
    window_s, now_s = take.request.settings.score.window_s, analysis.time_s[frame]
    recent = [event for event in analysis.events if -_LEAD_S <= now_s - analysis.time_s[event.frame] <= window_s]
    return (
        _sentence(max(recent, key=lambda event: event.surprise).explanation) if recent else "Nothing surprising here."
    )


def _diagnosis(main: Take | None, other: Take | None) -> str:
    if not (
        main
        and other
        and other.request.true_states
        and main.finished
        and other.finished
        and main.analysis
        and other.analysis
    ):
        return ""
    scores = f"Score {main.analysis.score:.1f} from pixels, {other.analysis.score:.1f} from true states."
    if main.analysis.surprising != other.analysis.surprising:
        return f"{scores} The verdict changes, so look at perception."
    return f"{scores} The verdict stays, so if it is wrong, look at reasoning."


def _object_bars(belief: Belief) -> list[Bar]:
    return [
        Bar(
            f"{label}  {colour_name(rgb)}, {'in view' if visible >= 0.5 else 'hidden'}",
            round(existence, 2),
            QColor.fromRgbF(*display_colour(rgb).round(1)),
            label,
        )
        for label, existence, visible, *_, rgb in belief.objects.tolist()
    ]


class WhyPanel(QWidget):
    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._bench = bench
        self.side = QTabBar(expanding=True, drawBase=False)
        for title in ("Upper clip", "Lower clip"):
            self.side.addTab(title)
        self.side.currentChanged.connect(self.refresh)
        self.explanation, self.figures, self.diagnosis = label(tone="large"), label(tone="muted"), label()
        self.stories, self.objects = Bars(), Bars()
        self.stories.setToolTip("The likeliest accounts of the clip so far, by the rare events that each needs")
        self.objects.setToolTip("The chance that each object exists. Click one to select it.")
        self.objects.clicked.connect(lambda chosen: bench.select(self.side.currentIndex(), chosen))
        self._headings = label("Objects", "heading"), label("Rival hypotheses", "heading")
        self._buttons = {
            actions[name]: button(text, actions[name].toolTip(), actions[name].trigger)
            for name, text in (("compare_partner", "Compare with its pair"), ("compare_truth", "Rerun on true states"))
        }
        body = column(
            self.explanation,
            self.figures,
            self._headings[0],
            self.objects,
            self._headings[1],
            self.stories,
            None,
            margin=6,
        )
        self.setLayout(
            column(self.side, scrolling(body), column(self.diagnosis, *self._buttons.values(), margin=6), spacing=0)
        )
        for action, widget in self._buttons.items():
            action.enabledChanged.connect(widget.setEnabled)
            widget.setEnabled(action.isEnabled())
        for signal in (bench.opened, bench.updated, bench.playhead.moved):
            signal.connect(self.refresh)
        bench.restyled.connect(self._follow_selection)
        self.refresh()

    def _follow_selection(self) -> None:
        if self._bench.selection:
            self.side.setCurrentIndex(self._bench.selection[0])
        self.refresh()

    def refresh(self) -> None:
        bench = self._bench
        self.side.setVisible(bench.takes[COMPARED] is not None)
        if not bench.takes[COMPARED]:
            self.side.setCurrentIndex(MAIN)
        side = self.side.currentIndex()
        take = bench.takes[side]
        result = take.result_at(bench.playhead.time_s) if take else None
        self.diagnosis.setText(diagnosis := _diagnosis(*bench.takes))
        self.diagnosis.setVisible(bool(diagnosis))
        self._headings[0].setVisible(bool(result and len(result.belief.objects)))
        self._headings[1].setVisible(result is not None)
        if not take or not result:
            self.explanation.setText("")
            waiting = "The model has not reached this frame. Its first run on a computer takes a little longer."
            self.figures.setText(
                "Open a clip to see what the model makes of it." if not take else take.error or waiting
            )
            self.stories.show_rows([])
            self.objects.show_rows([])
            return
        belief = result.belief
        if take.request.model != ADEPT:
            self.explanation.setText("This model has no objects, and gives no reasons.")
            self.figures.setText(f"Surprise {belief.surprise:.3g}, in its own unit")
            self._headings[1].hide()
            self.stories.show_rows([])
            self.objects.show_rows([])
            return
        self.explanation.setText(_explanation(take, result.frame))
        self.figures.setText(
            f"Surprise {belief.surprise:.1f}, −log p {abs(belief.nll):.1f} nats\n"
            f"Effective particles {belief.effective_particles:.0f} of {take.request.settings.particles}"
        )
        accent = theme.colour(theme.ACCENT)
        stories = [
            (" ".join(_sentence(cause.explanation) for cause in causes), chance) for chance, causes in belief.stories
        ]
        self.stories.show_rows(
            [Bar(text or "Nothing unusual has happened.", chance, accent) for text, chance in stories]
        )
        self.objects.show_rows(_object_bars(belief), bench.selected(side))
