"""Studies under strain: python -m benchmarks.study STUDY kills|session

`kills` kills 100 sessions at random moments. `session` plays a whole session on the display, and counts its frames.
"""

import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np

from adept_core.study.folder import Study
from adept_core.study.session import Response, Session
from adept_core.study.store import FINISHED, REAL


def _rating(participant: str, number: int) -> int:
    return zlib.crc32(f"{participant} {number}".encode()) % 101


def _rate_forever(study: Study) -> None:
    """Print each rating once it has been confirmed."""
    while True:
        people = study.store.people()
        unfinished = [person.participant for person in people if person.status != FINISHED]
        name = unfinished[0] if unfinished else f"P{len(people)}"
        session = Session(study, name, resume=bool(unfinished))
        while session.remaining:
            trial = session.begin()
            session.record(Response(_rating(name, trial.number), 1))
            print(name, trial.number, flush=True)
        session.finish({})


def kill_trial(study: Study, kills: int) -> int:
    """Returns how many ratings were confirmed. Each is checked to be stored, and to have been given once."""
    rng, confirmed = np.random.default_rng(0), []
    command = [sys.executable, "-m", "benchmarks.study", str(study.folder), "rate"]
    for _ in range(kills):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1]) as process:
            assert process.stdout
            first = process.stdout.readline()
            assert first, "the study did not resume"
            time.sleep(rng.uniform(0, 0.15))
            process.kill()
            confirmed += [line.split() for line in (first, *process.stdout) if line.endswith("\n")]
    people, rows = study.store.read(REAL)
    names = {person.uid: person.participant for person in people}
    stored = {(names[row.uid], row.number): row.rating for row in rows}
    assert len({tuple(pair) for pair in confirmed}) == len(confirmed), "a trial was rated twice"
    assert all(stored[name, int(k)] == _rating(name, int(k)) for name, k in confirmed), "a rating was lost"
    return len(confirmed)


def _play_session(study: Study) -> None:
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from adept_gui.session.pages import Page, RatingPage
    from adept_gui.session.window import SessionWindow

    application = QApplication([])
    window = SessionWindow(Session(study, "timing", "pilot"))

    def answer() -> None:
        if isinstance(page := window.currentWidget(), RatingPage):
            QTest.keyClick(page.slider, Qt.Key.Key_Right)
        if isinstance(page, Page):
            (page.buttons[0].click if page.buttons else window.shut)()

    (timer := QTimer(interval=250)).timeout.connect(answer)
    timer.start()
    window.start()
    application.exec()
    rows = [row for row in study.store.read("pilot")[1] if row.phase == "main"]
    shown, dropped = sum(row.frames_shown or 0 for row in rows), sum(row.dropped_frames or 0 for row in rows)
    print(f"Session: {dropped} of {shown + dropped} frames dropped in {len(rows)} trials")


if __name__ == "__main__":
    opened = Study.open(Path(sys.argv[1]))
    if sys.argv[2] == "kills":
        print(f"Study: 100 kills; all {kill_trial(opened, 100)} confirmed ratings were stored once")
    else:
        {"rate": _rate_forever, "session": _play_session}[sys.argv[2]](opened)
