import json
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QMessageBox, QRadioButton
from support import make_study, study_clips

from adept_core import InputError
from adept_core.study.folder import Study
from adept_core.study.ratings import load_ratings
from adept_core.study.simulate import simulate
from adept_gui import tasks
from adept_gui.models.worker import Job, Worker
from adept_gui.session.desk import Desk
from adept_gui.session.pages import RatingPage
from adept_gui.study.new_dialog import NewStudyDialog
from adept_gui.study.window import StudyWindow

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def desk(qtbot, tmp_path):
    questions = [{"text": "Âge"}, {"text": "Hand", "choices": ["left", "right & left"]}]
    design = {"attention_checks": 1, "break_every": 2, "fixation_s": 0.05, "questions": questions}
    study = make_study(tmp_path / "study", study_clips(tmp_path / "clips", 3, 2), 4, texts={"low": "<b>毫不"}, **design)
    qtbot.addWidget(desk := Desk(study.folder))
    desk.show()
    yield desk
    if desk.running:
        desk.running.shut()


def words(window):
    return " ".join(label.text() for label in window.currentWidget().findChildren(QLabel))


def start(qtbot, desk, button):
    qtbot.mouseClick(button, LEFT)
    qtbot.waitUntil(desk.running.isActiveWindow)
    return desk.running


def proceed_to_a_rating(qtbot, window):
    while not isinstance(window.currentWidget(), RatingPage):
        if window.currentWidget() is window.player:
            qtbot.waitUntil(lambda: window.currentWidget() is not window.player, timeout=20_000)
        else:
            qtbot.mouseClick(window.currentWidget().buttons[0], LEFT)
    return window.currentWidget()


def press_leave(qtbot, window, answer):
    QTimer.singleShot(0, lambda: (box := QApplication.activeModalWidget()) and box.button(answer).click())
    qtbot.keyClick(window, Key.Key_Q, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)


def test_a_whole_session(qtbot, desk):
    window = start(qtbot, desk, desk.start)
    study, given = window.session.study, []
    assert window.isFullScreen()
    assert "Do you agree" in words(window)
    while window.session.remaining:
        page, trial = proceed_to_a_rating(qtbot, window), window.session.remaining[0]
        assert "<b>毫不" in words(window)
        assert not any(hint in words(window) for hint in ("mp4", "control", "kind"))
        qtbot.keyClick(page.slider, Key.Key_Return)
        assert page.slider.value is None
        assert window.currentWidget() is page
        if trial.number % 2 and trial.target is None:
            qtbot.mouseClick(page.slider, LEFT, pos=QPoint(page.slider.width() // 2, 20))
            given.append(50)
        else:
            qtbot.keyClick(QApplication.focusWidget(), Key.Key_Home)
            qtbot.keyClick(QApplication.focusWidget(), Key.Key_Right)
            given.append(1)
        qtbot.keyClick(page.slider, Key.Key_Return)
    window.currentWidget().findChild(QLineEdit).setText("=31")
    window.currentWidget().findChildren(QRadioButton)[1].click()
    qtbot.mouseClick(window.currentWidget().buttons[0], LEFT)
    assert "Thank you" in words(window)
    press_leave(qtbot, window, QMessageBox.StandardButton.Yes)
    assert desk.isVisible()

    (rater,) = load_ratings(study).raters
    assert [row.rating for row in rater.rows] == given
    assert [row.frames_shown + row.dropped_frames for row in rater.rows if row.clip] == [3] * 6
    assert all(row.rt_ms > 0 for row in rater.rows)
    assert json.loads(rater.person.answers) == {"Âge": "=31", "Hand": "right & left"}
    assert "Hz" in rater.person.display
    desk.participant.setText(rater.person.participant.lower())
    qtbot.mouseClick(desk.start, LEFT)
    assert "already been used" in desk.banner.messages[0]


def test_leaving_needs_the_key_and_a_confirmation_and_the_session_resumes(qtbot, desk):
    window = start(qtbot, desk, desk.start)
    proceed_to_a_rating(qtbot, window)
    qtbot.keyClick(window, Key.Key_Escape)
    window.close()
    press_leave(qtbot, window, QMessageBox.StandardButton.No)
    assert window.isVisible()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    press_leave(qtbot, window, QMessageBox.StandardButton.Yes)
    assert not window.isVisible()
    window = start(qtbot, desk, desk.resume)
    assert "Welcome back" in words(window)
    assert (window.session.trials[0].interrupted, window.session.remaining[0].number) == (1, 2)


def test_a_rating_that_cannot_be_saved_stops_the_session_and_is_kept(qtbot, desk, monkeypatch):
    def fail(response):
        raise InputError("ratings.sqlite: the disk is full")

    window = start(qtbot, desk, desk.start)
    page = proceed_to_a_rating(qtbot, window)
    record, attempts = window.session.record, iter([fail])
    monkeypatch.setattr(window.session, "record", lambda response: next(attempts, record)(response))
    qtbot.keyClick(page.slider, Key.Key_End)
    qtbot.keyClick(page.slider, Key.Key_Return)
    assert "the disk is full" in words(window)
    qtbot.mouseClick(window.currentWidget().buttons[0], LEFT)
    assert window.session.study.store.read("real")[1][0].rating == 100


def test_declining_stores_nothing(qtbot, desk):
    window = start(qtbot, desk, desk.start)
    qtbot.mouseClick(window.currentWidget().buttons[1], LEFT)
    assert window.session.study.store.people() == []


def test_a_session_loads_no_model_and_no_opengl():
    code = "import sys, adept_gui.session.__main__; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "vispy", "PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"} & set(loaded)


def test_a_held_worker_waits(qtbot, until):
    worker, items, ended = Worker(), [], []
    Worker.hold_all(True)
    try:
        worker.submit(Job(tasks.list_stimuli, (), items.extend, ended.append))
        qtbot.wait(3000)
        assert not items
    finally:
        Worker.hold_all(False)
    until(lambda: ended)
    worker.close()
    assert len(items) == 1


def test_from_new_study_to_a_disagreement_in_the_workbench(window, qtbot, until, settled, surprise_clip, tmp_path):
    window.acts["new_study"].trigger()
    dialog = window.findChild(NewStudyDialog)
    dialog.look_in(surprise_clip.parent)
    dialog.folder.setText(str(folder := tmp_path / "study"))
    until(dialog.make.isEnabled)
    qtbot.mouseClick(dialog.make, LEFT)
    until(lambda: window.findChild(StudyWindow))
    study = window.findChild(StudyWindow)
    study.design.fields["consent"].setPlainText("Einverstanden?\n„Ja“")
    qtbot.mouseClick(study.design.save_button, LEFT)
    assert Study.open(folder).design.texts.consent == "Einverstanden?\n„Ja“"
    assert Study.open(folder).design.practice_clips == ()  # the demo clips are the study's own

    manifest = folder / "clips.csv"
    twins = [line.split(",") for line in manifest.read_text().splitlines()[1:]]
    for clip, *_ in twins:
        (folder / f"{clip}.mp4").write_bytes((folder / clip).read_bytes())
    manifest.write_text(manifest.read_text() + "".join(f"{clip}.mp4,twin,{label}\n" for clip, _, label, *_ in twins))
    simulate(Study.open(folder), 12)
    study.tabs.setCurrentIndex(2)
    clips = study.results.disagreements
    until(clips.topLevelItemCount)
    assert "Simulated raters: 12" in study.results.headline.text()
    assert not study.results.plot.pixmap().isNull()
    qtbot.mouseClick(clips.viewport(), LEFT, pos=clips.visualItemRect(clips.topLevelItem(1)).center())
    settled(window)
    assert window.bench.main.title == clips.topLevelItem(1).text(0)
    assert not study.banner.messages
