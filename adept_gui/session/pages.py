"""The pages of text, the rating slider and the questions."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QButtonGroup, QLabel, QLineEdit, QPushButton, QRadioButton, QWidget

from adept_core.study.design import Question, Texts
from adept_gui.views.widgets import Part, column, label, panel, row, scrolling

PAPER, INK, _LINE, _ACCENT = QColor("#e9eaec"), QColor("#1d2026"), QColor("#8a909b"), QColor("#0072b2")
STYLE = f"""
* {{ font-size: 16pt; color: {INK.name()}; }}
QStackedWidget, QScrollArea, QScrollArea > QWidget > QWidget {{ background: {PAPER.name()}; }}
QLabel[tone="large"] {{ font-size: 20pt; }}
QLabel[tone="muted"] {{ font-size: 12pt; color: #565e6b; }}
QLineEdit {{ background: white; border: 1px solid {_LINE.name()}; border-radius: 6px; padding: 6px; }}
QRadioButton::indicator {{ width: 16px; height: 16px; border: 2px solid {_LINE.name()}; border-radius: 10px; }}
QRadioButton::indicator:checked {{ background: {_ACCENT.name()}; }}
QPushButton {{ background: white; border: 2px solid {_LINE.name()}; border-radius: 8px; padding: 10px 36px; }}
QPushButton:focus, QPushButton:hover {{ border-color: {_ACCENT.name()}; }}
QPushButton:disabled {{ color: #a9aeb7; border-color: #cfd2d8; background: transparent; }}
"""
_COLUMN_PX, _HANDLE_PX = 820, 14
_Key = Qt.Key
_STEPS: dict[int, int] = {_Key.Key_Left: -1, _Key.Key_Down: -1, _Key.Key_Right: 1, _Key.Key_Up: 1}
_STEPS |= {_Key.Key_PageDown: -10, _Key.Key_PageUp: 10, _Key.Key_Home: -100, _Key.Key_End: 100}


def _literal(text: str) -> str:
    """A button would take & for the mark of a shortcut."""
    return text.replace("&", "&&")


def _centred(text: str, tone: str = "") -> QLabel:
    widget = label(text, tone)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


class Page(QWidget):
    """A column that scrolls if it must, over buttons. Enter presses the button that has the focus, or the only one."""

    def __init__(self, parts: Sequence[Part], choices: Sequence[tuple[str, Callable[[], object]]] = ()) -> None:
        super().__init__()
        self.buttons = [QPushButton(_literal(text)) for text, _ in choices]
        for widget, (_, act) in zip(self.buttons, choices, strict=True):
            widget.clicked.connect(lambda _=False, act=act: act())
        body = panel(column(None, *parts, row(None, *self.buttons, None, margin=16, spacing=24), None, spacing=22))
        body.setMaximumWidth(_COLUMN_PX)
        (middle := row(None, body, None, margin=24)).setStretch(1, 100)
        self.setLayout(column(area := scrolling(middle)))
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (_Key.Key_Return, _Key.Key_Enter) or event.isAutoRepeat():
            return
        if isinstance(self.focusWidget(), QLineEdit | QRadioButton):
            self.focusNextChild()
        else:
            for widget in [b for b in self.buttons if b.hasFocus() or len(self.buttons) == 1]:
                widget.click()


def text_page(text: str, *choices: tuple[str, Callable[[], object]]) -> Page:
    return Page([label(text) if "\n" in text or len(text) > 90 else _centred(text)], choices)


class Slider(QWidget):
    """From 0 to 100. It has no handle until it is touched, so no value is suggested and none is given by default."""

    touched = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.value: int | None = None
        self.setMinimumHeight(4 * _HANDLE_PX)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def _set(self, value: float) -> None:
        self.value = min(max(round(value), 0), 100)
        self.update()
        self.touched.emit()

    def _at(self, value: int) -> QPointF:
        return QPointF(2 * _HANDLE_PX + (self.width() - 4 * _HANDLE_PX) * value / 100, self.height() / 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._set(100 * (event.position().x() - self._at(0).x()) / (self._at(100) - self._at(0)).x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self._set((50 if self.value is None else self.value) + _STEPS[event.key()])
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(_LINE, 5, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            ends, tick = (self._at(0), self._at(100)), QPointF(0, _HANDLE_PX * 0.8)
            painter.drawLines([QLineF(*ends), *(QLineF(end - tick, end + tick) for end in ends)])
            if self.value is not None:
                painter.setPen(QPen(QColor("white"), 3))
                painter.setBrush(_ACCENT)
                painter.drawEllipse(self._at(self.value), _HANDLE_PX, _HANDLE_PX)


class RatingPage(Page):
    def __init__(self, prompt: str, texts: Texts, progress: str, confirm: Callable[[int], object]) -> None:
        slider, low, high = Slider(), label(texts.low), label(texts.high)
        low.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
        high.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute)
        scale = column(slider, row(low, high), spacing=0)
        parts: list[Part] = [_centred(progress, "muted"), _centred(prompt, "large"), scale]
        super().__init__(parts, [(texts.proceed, lambda: confirm(slider.value or 0))])
        self.slider = slider
        self.buttons[0].setEnabled(False)
        slider.touched.connect(lambda: self.buttons[0].setEnabled(True))
        self.setFocusProxy(slider)


def questions_page(questions: Sequence[Question], texts: Texts, done: Callable[[dict[str, str]], object]) -> Page:
    parts: list[Part] = [label(texts.questions)]
    readers: dict[str, Callable[[], str]] = {}
    for question in questions:
        fields: list[QWidget] = []
        if question.choices:
            group = QButtonGroup(parts[0])
            for index, choice in enumerate(question.choices):
                fields.append(option := QRadioButton(_literal(choice)))
                group.addButton(option, index)
            readers[question.text] = lambda g=group, q=question: (*q.choices, "")[g.checkedId()]  # type: ignore[misc]
        else:
            fields.append(line := QLineEdit(maxLength=2000))
            readers[question.text] = line.text
        parts.append(column(label(question.text, "strong"), *fields))
    return Page(parts, [(texts.proceed, lambda: done({text: read() for text, read in readers.items()}))])
