import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog
from support import moving_ball

from adept_core.analysis.overlays import Layer
from adept_core.scene.profile import read_profile
from adept_gui.learning.law_dialog import LawDialog
from adept_gui.learning.profile_dialog import ProfileDialog

LEFT = Qt.MouseButton.LeftButton


def test_a_profile_is_drawn_saved_and_applied(window, qtbot, settled, short_clip, tmp_path):
    window.commands.open_paths([short_clip])
    settled(window)
    window.acts["edit_profile"].trigger()
    dialog = window.findChild(ProfileDialog)
    canvas = dialog.canvas
    middle = canvas.frame_rect().center().toPoint()
    for tool, to in (("object", QPoint()), ("floor", QPoint(0, -40)), ("mask", QPoint(60, 60)), ("screen", QPoint())):
        qtbot.mouseClick(dialog.tools[tool], LEFT)
        qtbot.mousePress(canvas, LEFT, pos=middle)
        qtbot.mouseMove(canvas, middle + to)
        qtbot.mouseRelease(canvas, LEFT, pos=middle + to)
    dialog._take_back()

    def answer():
        QApplication.activeModalWidget().selectFile(str(tmp_path / "lab"))
        QFileDialog.accept(QApplication.activeModalWidget())

    QTimer.singleShot(0, answer)
    qtbot.mouseClick(dialog.save, LEFT)
    settled(window)
    profile = read_profile(tmp_path / "lab.profile")[0]
    assert ([click.kind for click in profile.clicks], len(profile.ignored)) == (["object"], 1)
    assert profile.pitch_deg > 21
    assert round(window.bench.main.results[0].belief.camera.pitch_deg, 3) == round(profile.pitch_deg, 3)

    window.bench.compare_with_model("encoder-decoder")
    settled(window)
    window.bench.playhead.seek(20)
    assert Layer.PREDICTED in {stroke.layer for stroke in window.stages[1].video.strokes}
    assert not window.banner.messages


def test_a_law_is_learned_in_the_window_and_its_residual_traced(window, qtbot, until, settled, tmp_path):
    clip = moving_ball(tmp_path / "swing.mp4", np.c_[80 + 50 * np.sin(np.arange(60) / 3), np.full(60, 60)])
    window.commands.open_paths([clip])
    settled(window)
    window.acts["learn"].trigger()
    dialog = window.findChild(LawDialog)
    dialog.out.setText(str(tmp_path))
    dialog.law.setCurrentIndex(1)
    qtbot.mouseClick(dialog.start, LEFT)
    until(dialog.start.isEnabled)
    assert "period_s 1.8" in dialog.status.text()
    assert dialog.losses[-1] < dialog.losses[0]
    qtbot.mouseClick(dialog.residual, LEFT)
    settled(window)
    assert window.bench.takes[1].analysis.surprise.max() > 0
    dialog.reject()
