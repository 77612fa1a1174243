"""A researcher's day, with mouse and keys: find a failure, see why, change a parameter, compare, export."""

import shutil

import cv2
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

LEFT = Qt.MouseButton.LeftButton


def answer_file_dialog(path):
    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.selectFile(str(path))
        QFileDialog.accept(dialog)

    QTimer.singleShot(0, answer)


def test_from_a_folder_of_200_clips_to_a_figure(window, qtbot, until, settled, surprise_clip, control_clip, tmp_path):
    (folder := tmp_path / "study").mkdir()
    rows = ["clip,group,label,scenario"]
    for group in range(100):
        # In one group the clips have been swapped, so the model must seem to get it wrong.
        clips = (control_clip, surprise_clip) if group == 42 else (surprise_clip, control_clip)
        for label, clip in zip(("surprise", "control"), clips, strict=True):
            shutil.copy(clip, folder / f"{label}{group}.mp4")
            shutil.copy(clip.with_suffix(".truth.json.gz"), folder / f"{label}{group}.truth.json.gz")
            rows.append(f"{label}{group}.mp4,g{group},{label},{'odd' if group % 2 else 'even'}")
    (folder / "clips.csv").write_text("\n".join(rows))

    def click(view, item):
        qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualItemRect(item).center())

    def choose_tab(tabs, page):
        qtbot.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(tabs.indexOf(page)).center())

    answer_file_dialog(folder)
    window.acts["open_folder"].trigger()
    bench, results, settings = window.bench, window.results, window.settings
    until(lambda: len(bench.library.rows) == 200 and not bench.library.waiting)
    qtbot.keyClicks(window.library.filter, "control42")
    assert [row.name for row in window.library.clips.rows] == ["control42"]

    choose_tab(window.left, results)
    until(results.table.topLevelItemCount)
    table = [[results.table.topLevelItem(k).text(c) for c in (0, 1, 3)] for k in range(3)]
    assert table == [["all", "0.99", "1"], ["even", "0.98", "1"], ["odd", "1.00", "0"]]
    click(results.table, results.table.topLevelItem(2))
    until(lambda: results.pairs.topLevelItemCount() == 0)
    click(results.table, results.table.topLevelItem(1))
    until(results.pairs.topLevelItemCount)
    click(results.pairs, results.pairs.topLevelItem(0))
    settled(window)
    assert [take.title for take in bench.takes] == ["surprise42", "control42"]
    assert window.stages[1].isVisible()
    events = sorted({event.frame for take in bench.takes for event in take.analysis.events})
    for frame in events[: events.index(bench.takes[1].analysis.main_event.frame) + 1]:
        qtbot.keyClick(window.stages[0].video, Qt.Key.Key_N)
        assert bench.playhead.frame == frame

    qtbot.keyClick(window.stages[0].video, Qt.Key.Key_T)
    settled(window)
    assert "look at reasoning" in window.why.diagnosis.text()

    bench.show(folder / "control42.mp4")
    choose_tab(window.right, settings)
    qtbot.keyClicks(settings.filter, "rare event cost")
    click(settings.tree, settings.items["novelty", "rare_event_cost"])
    editor = QApplication.focusWidget()
    qtbot.keyClicks(editor, "12")
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    until(settings.try_button.isEnabled)
    qtbot.mouseClick(settings.try_button, LEFT)
    settled(window)
    assert [round(take.analysis.score) for take in bench.takes] == [16, 12]

    answer_file_dialog(tmp_path / "figure")
    window.acts["export_figure"].trigger()
    until(lambda: window.statusBar().currentMessage().startswith("Wrote"))
    assert cv2.imread(str(tmp_path / "figure.png")).shape[1] == 2400
    assert not window.banner.messages
