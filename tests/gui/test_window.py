import multiprocessing
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent, QImage, QOpenGLContext
from PySide6.QtWidgets import QApplication, QLabel

from adept_core import palette
from adept_core.analysis.overlays import Layer
from adept_gui.actions import MENUS
from adept_gui.commands import DEMO
from adept_gui.models.take import Take
from adept_gui.views.stimuli_dialog import StimuliDialog

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def count(widget, colour, within=40):
    return (np.abs(pixels(widget) - QColor(colour).getRgb()[:3]).max(axis=2) < within).sum()


@pytest.fixture
def demo(window, settled):
    window.commands.open_paths([DEMO])
    settled(window)
    return window


def test_results_appear_as_they_come_and_one_playhead_drives_all_panes(window, qtbot, until, settled):
    sizes = []
    window.bench.updated.connect(lambda: sizes.append(len(window.bench.main.results)))
    window.commands.open_paths([DEMO])
    settled(window)
    assert window.windowTitle() == "ADEPT Studio"
    assert (window.bench.main.title, len(window.library.clips.rows)) == ("vanish-surprise", 2)
    assert any(0 < size < 238 for size in sizes)
    assert count(window.timeline, palette.SURPRISE) > 100

    stage, playhead = window.stages[0], window.bench.playhead
    panes = stage.video, stage.belief, window.timeline
    before = [pixels(pane) for pane in panes]
    plot = window.timeline.plot
    at = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(3.6, 5)))
    qtbot.mouseClick(plot.viewport(), LEFT, pos=at)
    assert playhead.frame == 90
    assert all((pixels(pane) != earlier).any() for pane, earlier in zip(panes, before, strict=True))
    assert [stroke.layer for stroke in stage.video.strokes].count(Layer.GHOSTS) == 2
    assert count(stage.video, palette.ORANGE) > 50

    for key, frame in ((Key.Key_Right, 91), (Key.Key_Left, 90), (Key.Key_N, window.bench.main.analysis.peak_frame)):
        qtbot.keyClick(stage.video, key)
        assert playhead.frame == frame
    assert "expected behind the screen" in window.why.explanation.text()
    qtbot.keyClick(stage.video, Key.Key_Space)
    until(lambda: not playhead.playing)
    assert playhead.frame == 237


def test_a_loop_keeps_playback_within_its_range(demo, qtbot, until):
    playhead, video, shown = demo.bench.playhead, demo.stages[0].video, []
    for frame, key in ((20, Key.Key_I), (26, Key.Key_O)):
        playhead.seek(frame)
        qtbot.keyClick(video, key)
    playhead.moved.connect(lambda: shown.append(playhead.frame))
    qtbot.keyClick(video, Key.Key_Space)
    until(lambda: shown.count(20) > 2)
    assert set(shown) <= set(range(20, 27))


def test_selecting_an_object_in_one_pane_selects_it_in_all(demo, qtbot):
    stage, bench = demo.stages[0], demo.bench
    bench.playhead.seek(40)
    first, second = (stroke for stroke in stage.video.strokes if stroke.layer == Layer.PREDICTED)
    rect, (u, v) = stage.video.frame_rect(), first.points.mean(axis=0)
    unselected = pixels(stage.belief)
    qtbot.mouseClick(stage.video, LEFT, pos=(rect.topLeft() + QPointF(u * rect.width(), v * rect.height())).toPoint())
    assert bench.selection == (0, first.label)
    assert (pixels(stage.belief) != unselected).any()
    qtbot.mouseClick(stage.belief.canvas.native, LEFT, pos=QPointF(*stage.belief.places()[second.label]).toPoint())
    assert bench.selection == (0, second.label)
    qtbot.mouseClick(demo.why.objects, LEFT, pos=QPoint(20, 8))
    assert bench.selection == (0, first.label)


def test_an_unreadable_clip_is_reported_and_the_others_go_on(window, short_clip, tmp_path, until):
    (tmp_path / "<b>bad.mp4").write_text("junk")
    shutil.copy(short_clip, tmp_path / "good.mp4")
    (dropped := QMimeData()).setUrls([QUrl.fromLocalFile(tmp_path)])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier))
    until(lambda: window.bench.library.rows and not window.bench.library.waiting and window.banner.isVisible())
    assert "<b>bad.mp4: damaged" in window.banner.messages[0]
    assert [bool(row.overview) for row in window.bench.library.rows.values()] == [False, True]
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText for label in window.findChildren(QLabel) if "<b>" in label.text()
    )


def test_opening_another_clip_or_closing_stops_the_worker(window, surprise_clip, short_clip, until, settled):
    window.bench.show(surprise_clip)
    first = window.bench.main.results
    until(lambda: first)
    window.bench.show(short_clip)
    settled(window)
    assert len(first) < 238
    assert len(window.bench.main.results) == 25
    window.bench.show(surprise_clip)
    window.close()
    assert multiprocessing.active_children() == []


def test_clips_opened_in_quick_succession_are_all_released(window, surprise_clip, short_clip, until, settled):
    for clip in [surprise_clip, short_clip] * 20:
        window.bench.show(clip)
        QApplication.processEvents()
    settled(window)
    until(lambda: window.bench.findChildren(Take) == [window.bench.main])
    assert not window.banner.messages


def test_a_killed_worker_is_reported_and_replaced(window, surprise_clip, short_clip, until, settled):
    window.bench.show(surprise_clip)
    multiprocessing.active_children()[0].kill()
    until(lambda: window.banner.messages)
    assert "ended unexpectedly" in window.banner.messages[0]
    window.bench.show(short_clip)
    settled(window)
    assert len(window.bench.main.results) == 25


def test_the_queue_can_be_cancelled_and_resumed(window, qtbot, until, settled):
    window.commands.open_paths([DEMO])
    until(lambda: window.bench.library.busy and window.library.toggle.isVisible())
    qtbot.mouseClick(window.library.toggle, LEFT)
    settled(window)
    until(lambda: window.bench.worker.idle and window.library.toggle.text() == "Resume")
    assert len(window.bench.library.waiting) == 1
    qtbot.mouseClick(window.library.toggle, LEFT)
    until(lambda: not window.bench.library.waiting)


def test_bookmarks_switches_and_recent_files_outlast_the_window(new_window, short_clip, qtbot, settled):
    window = new_window()
    window.commands.open_paths([short_clip])
    settled(window)
    window.bench.playhead.seek(7)
    qtbot.keyClick(window.stages[0].video, Key.Key_5)
    qtbot.keyClick(window.stages[0].video, Key.Key_B)
    qtbot.keyClicks(QApplication.focusWidget(), "no box 1")  # these letters are also shortcuts
    dark = window.acts["dark"].isChecked()
    window.acts["dark"].trigger()
    window.close()

    window = new_window()
    assert (window.commands.recent, window.acts["dark"].isChecked()) == ([short_clip], not dark)
    assert {Layer.TRAILS, Layer.MASKS} <= window.bench.layers
    window.commands.open_paths(window.commands.recent)
    settled(window)
    assert window.notes.bookmarks.item(0).text() == "Frame 7: no box 1"


def test_all_but_the_3d_pane_works_without_opengl(new_window, monkeypatch, short_clip, settled):
    monkeypatch.setattr(QOpenGLContext, "create", lambda self: False)
    window = new_window()
    window.commands.open_paths([short_clip])
    settled(window)
    window.acts["top"].trigger()
    assert "needs OpenGL" in window.stages[0].belief.findChild(QLabel).text()
    assert window.stages[0].video.strokes


def test_no_key_has_two_meanings_and_every_action_is_safe_with_nothing_open(window):
    keys = [spec.keys for specs in MENUS.values() for spec in specs if spec and spec.keys]
    assert len(keys) == len(set(keys))
    for title in ("&Play", "&Compare", "&Overlays", "&View", "&Help"):
        for spec in filter(None, MENUS[title]):
            window.acts[spec.name].trigger()
    assert not window.banner.messages


def test_stimuli_are_previewed_made_and_opened(window, tmp_path, qtbot, until):
    window.acts["make_stimuli"].trigger()
    dialog = window.findChild(StimuliDialog)
    until(dialog.scenario.count)
    dialog.scenario.setCurrentText("teleport")
    until(lambda: dialog.strips.count() == 4 and not dialog.status.text())
    dialog.out.setText(str(tmp_path / "made"))
    qtbot.mouseClick(dialog.make, LEFT)
    until(lambda: window.bench.main)
    assert sorted(row.label for row in window.bench.library.rows.values()) == ["control", "surprise"]
