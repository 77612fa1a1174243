"""The full-screen window that leads one participant through their session."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMessageBox, QStackedWidget, QWidget

from adept_core.errors import InputError
from adept_core.study.session import Response, Session
from adept_core.study.store import Row
from adept_gui.session.pages import STYLE, Page, RatingPage, questions_page, text_page
from adept_gui.session.player import Player, Reel
from adept_gui.views.widgets import label


def experimenter_key(text: str) -> QKeySequence:
    key = QKeySequence(text)
    if key.count() != 1 or not key.toString():
        raise InputError(f"The experimenter's key {text!r} is not a key; write it like Ctrl+Shift+Q.")
    return key


class SessionWindow(QStackedWidget):
    left = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._design, self._texts = session, session.study.design, session.study.design.texts
        self.setWindowTitle("Study")
        self.setStyleSheet(STYLE)
        self.player = Player()
        self.addWidget(self.player)
        self.player.ended.connect(self._rate)
        self.player.failed.connect(self._stop)
        self._reel: tuple[Row, Reel] | None = None
        self._focus_lost, self._cause = 0, ""
        self._over = self._may_close = False
        QShortcut(experimenter_key(self._design.experimenter_key), self).activated.connect(self._ask_to_leave)
        self._main = [trial.number for trial in session.trials if trial.phase == "main"]

    def start(self) -> None:
        self.setGeometry(self.screen().geometry())
        self.showFullScreen()
        self.activateWindow()
        screen, texts = self.screen(), self._texts
        size = screen.size() * screen.devicePixelRatio()
        display = f"{size.width()}x{size.height()} at {screen.refreshRate():g} Hz, scale {screen.devicePixelRatio():g}"
        instruct = partial(self._say, texts.instructions, self._announce)
        if self.session.person.consented:
            first = partial(self._say, texts.resume, instruct)
        else:
            agree, decline = (
                partial(self._save, self.session.consent, instruct),
                partial(self._save, self.session.decline, partial(self._end, texts.declined)),
            )
            first = partial(self._show, text_page(texts.consent, (texts.agree, agree), (texts.decline, decline)))
        self._save(partial(self.session.log_display, display), first)

    def _show(self, page: QWidget) -> None:
        before = self.currentWidget()
        self.addWidget(page)
        self.setCurrentWidget(page)
        page.setFocus()
        if before and before not in (self.player, page):
            self.removeWidget(before)
            before.deleteLater()

    def _say(self, text: str, then: Callable[[], object]) -> None:
        if text.strip():
            self._show(text_page(text, (self._texts.proceed, then)))
        else:
            then()

    def _save(self, write: Callable[[], object], then: Callable[[], object]) -> None:
        """Go on only once something is stored. If it cannot be, it is kept, to try again."""
        try:
            write()
        except InputError as error:
            self._stop(str(error), partial(self._save, write, then))
        else:
            then()

    def _stop(self, cause: str, retry: Callable[[], object] | None = None) -> None:
        """The cause may name a clip, so it shows only when the experimenter asks to leave."""
        self._cause = cause
        disk = "The ratings cannot be saved: " + cause.rpartition(": ")[2] if retry else "A video cannot be played."
        parts = [label(self._texts.trouble, "large"), label(disk, "muted")]
        self._show(Page(parts, [("Try again", retry)] if retry else []))

    def _announce(self) -> None:
        """Whatever is to be read before the next trial."""
        if not self.session.remaining:
            self._ask_questions()
            return
        trial, texts, every = self.session.remaining[0], self._texts, self._design.break_every
        self._prepare()
        done, text = self._main.index(trial.number) if trial.phase == "main" else None, ""
        if trial.phase == "practice" and trial.number == 1:
            text = texts.practice
        elif done == 0 and self._design.practice_clips:
            text = texts.begin
        elif done and every and done % every == 0:
            text = texts.pause
        self._say(text, partial(self._save, self.session.begin, self._present))

    def _prepare(self, ahead: int = 0) -> None:
        """Start decoding the next clip."""
        trial = next((trial for trial in self.session.remaining[ahead:] if trial.clip), None)
        if trial and not (self._reel and self._reel[0] == trial):
            self._close_reel()
            room = self.screen().size() * self.devicePixelRatioF() * self._design.clip_size
            self._reel = trial, Reel(self.session.study.folder / trial.clip, self._design.fps, room)

    def _close_reel(self) -> None:
        if self._reel:
            self._reel[1].close()
        self._reel = None

    def _present(self) -> None:
        self._focus_lost, self._cause = 0, ""
        if self.session.remaining[0].clip and self._reel:
            self._show(self.player)
            self.player.play(self._reel[1], self._design.fixation_s)
        else:
            self._rate(None, None)

    def _rate(self, shown: int | None, dropped: int | None) -> None:
        trial, texts = self.session.remaining[0], self._texts
        prompt = texts.prompt if trial.target is None else texts.check_high if trial.target else texts.check_low
        done = sum(number <= trial.number for number in self._main)

        def confirm(rating: int) -> None:
            response = Response(
                rating, round(1000 * (time.perf_counter() - since), 1), shown, dropped, self._focus_lost
            )
            self._save(partial(self.session.record, response), self._announce)

        self._show(RatingPage(prompt, texts, f"{done} / {len(self._main)}" if done else "", confirm))
        self.repaint()
        since = time.perf_counter()
        self._prepare(ahead=1)

    def _ask_questions(self) -> None:
        def finish(answers: dict[str, str]) -> None:
            self._save(partial(self.session.finish, answers), partial(self._end, self._texts.debrief))

        if self._design.questions:
            self._show(questions_page(self._design.questions, self._texts, finish))
        else:
            finish({})

    def _end(self, text: str) -> None:
        self._over, self._cause = True, ""
        self._show(text_page(text))

    def _ask_to_leave(self) -> None:
        buttons = QMessageBox.StandardButton
        text = "Stop this session? Saved ratings are kept, and it can be resumed."
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Study", f"{self._cause}\n\n{text}".strip(), parent=self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setStandardButtons(buttons.Yes | buttons.No)
        box.setDefaultButton(buttons.No)
        if self._over or box.exec() == buttons.Yes:
            with suppress(InputError):  # a session that cannot be marked as left resumes all the same
                self.session.leave()
            self.shut()
        box.deleteLater()

    def shut(self) -> None:
        self.player.stop()
        self._close_reel()
        self._may_close = True
        self.left.emit()
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_close)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            self._focus_lost += 1
