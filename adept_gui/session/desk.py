"""The experimenter's window: who is next."""

from pathlib import Path

from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QLineEdit, QWidget

from adept_core.errors import InputError, describe_failure
from adept_core.study.folder import Study
from adept_core.study.session import Session, new_pseudonym
from adept_core.study.store import FINISHED, PILOT, REAL
from adept_gui.session.window import SessionWindow, experimenter_key
from adept_gui.views.widgets import Banner, Part, button, column, label, row


class Desk(QWidget):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.setWindowTitle("Run Participants")
        self._folder = folder
        self.running: SessionWindow | None = None
        self.title, self.note, self.banner = label(tone="large"), label(tone="muted"), Banner()
        self.participant, self.pilot, self.unfinished = QLineEdit(), QCheckBox("Pilot run, kept apart"), QComboBox()
        self.participant.setObjectName("field")
        self.participant.setToolTip("A pseudonym, never a name")
        self.start = button("Start", "Check the clips, and go full screen", self._start)
        self.resume = button("Resume", "Go on at the next trial", self._resume)
        self.participant.returnPressed.connect(self.start.click)
        (resuming := row(self.unfinished, self.resume)).setStretch(0, 1)
        parts: list[Part] = [self.title, self.banner, label("New participant's ID", "heading")]
        parts += [
            row(self.participant, self.start),
            self.pilot,
            label("Unfinished sessions", "heading"),
            resuming,
            self.note,
        ]
        self.setLayout(column(*parts, None, margin=18, spacing=8))
        self.resize(480, 260)
        self._refresh()

    def _refresh(self) -> None:
        self.participant.setText(new_pseudonym())
        self.unfinished.clear()
        try:
            study = Study.open(self._folder)
            people, frozen = study.store.people(), study.store.frozen()
        except (InputError, OSError) as error:
            self.banner.add(describe_failure(error))
            return
        for person in reversed(people):
            if person.sample in (REAL, PILOT) and person.status != FINISHED:
                text = f"{person.participant}{' (pilot)' * (person.sample == PILOT)}, {person.started[:10]}"
                self.unfinished.addItem(text, (person.participant, person.sample))
        for widget in (self.unfinished, self.resume):
            widget.setEnabled(self.unfinished.count() > 0)
        done = sum(person.sample == REAL and person.status == FINISHED for person in people)
        state = f"Finished so far: {done}." if frozen else "The first real participant freezes the design."
        self.title.setText(study.design.name)
        self.note.setText(f"{state}\nTo leave a session, press {study.design.experimenter_key}.")

    def _start(self) -> None:
        self._run(self.participant.text(), PILOT if self.pilot.isChecked() else REAL, resume=False)

    def _resume(self) -> None:
        participant, sample = self.unfinished.currentData()
        self._run(participant, sample, resume=True)

    def _run(self, participant: str, sample: str, resume: bool) -> None:
        self.banner.dismiss()
        self.setEnabled(False)
        try:
            study = Study.open(self._folder)
            experimenter_key(study.design.experimenter_key)
            for share in study.check():
                self.note.setText(f"Checking the clips… {share:.0%}")
                QApplication.processEvents()
            self.running = SessionWindow(Session(study, participant, sample, resume=resume))
        except (InputError, OSError) as error:
            self.banner.add(describe_failure(error))
            return
        finally:
            self.setEnabled(True)
        self.running.left.connect(self._come_back)
        self.running.winId()  # so that it has a window to put on this one's screen
        self.running.setScreen(self.screen())
        self.running.start()
        self.hide()

    def _come_back(self) -> None:
        self._refresh()
        self.show()
