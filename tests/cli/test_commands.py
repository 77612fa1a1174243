import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from support import table

from adept_core.clips.frames import read_frames


def adept(*arguments):
    done = subprocess.run(
        [Path(sys.executable).with_name("adept"), *map(str, arguments)], capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    return done


def test_analyze_writes_the_tables_and_goes_on_past_a_bad_clip(short_clip, tmp_path):
    (bad := tmp_path / "[red]bad.mp4").write_text("junk")
    done = adept("analyze", bad, short_clip, "--out", tmp_path / "out", "--jobs", 2, "--seed", 3)
    assert done.returncode == 1
    assert "[red]bad.mp4: damaged" in done.stderr
    failed, good = table(tmp_path / "out/summary.csv")
    assert list(good)[:6] == ["clip", "frames", "score", "max_nll", "peak_frame", "error"]
    assert (failed["score"], good["frames"], good["error"]) == ("", "25", "")
    assert "damaged" in failed["error"]
    folder = tmp_path / "out/short"
    trace = table(folder / "trace.csv")
    assert [row["frame"] for row in trace] == [str(k) for k in range(25)]
    assert max(float(row["nll"]) for row in trace) == float(good["max_nll"])
    last = [row for row in table(folder / "objects.csv") if row["frame"] == "24"]
    assert sorted(row["kind"] for row in last) == ["object", "object", "occluder"]
    assert float(last[-1]["u"]) == pytest.approx(240, abs=5)
    assert (folder / "events.csv").read_text().startswith("frame,event,object,surprise,explanation")
    assert cv2.imread(str(folder / "trace.png")).std() > 10
    assert json.loads((folder / "analysis.json").read_text())["settings"]["seed"] == 3

    adept("analyze", short_clip, "--out", tmp_path / "alone", "--jobs", 1, "--seed", 3, "--no-cache")
    assert table(tmp_path / "alone/short/trace.csv") == trace


def test_another_clip_of_the_same_name_does_not_overwrite_earlier_results(short_clip, tmp_path):
    for clip in (short_clip, shutil.copy(short_clip, tmp_path), short_clip):
        adept("analyze", clip, "--out", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["short", "short-2", "summary.csv"]


def test_evaluate_scores_a_folder_lists_what_is_missing_and_resumes(surprise_clip, control_clip, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    shutil.copy(surprise_clip, folder / "human_disappear_fixed_truck_1.mp4")
    shutil.copy(control_clip, folder / "human_disappear_fixed_truck_4.mp4")
    done = adept("evaluate", folder, "--out", out := tmp_path / "out")
    assert "human_disappear_fixed_truck_0" in done.stderr
    rows = [(row["model"], row["subset"], row["relative_accuracy"]) for row in table(out / "accuracy.csv")]
    assert rows == [("adept", subset, "1.0") for subset in ("all", "vanish", "real-life")]
    assert len(table(out / "missing.csv")) == 2

    kept, lost = sorted(out.glob("*/analysis.json"))
    stamp = kept.stat().st_mtime_ns
    lost.unlink()
    adept("evaluate", folder, "--out", out)
    assert (kept.stat().st_mtime_ns, lost.exists()) == (stamp, True)
    assert adept("evaluate", "--scores", out / "summary.csv", "--out", tmp_path / "again").returncode == 0
    assert table(tmp_path / "again/accuracy.csv")[0]["relative_accuracy"] == "1.0"


def test_export_makes_figures_and_a_film(short_clip, tmp_path):
    for name, start in (("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")):
        adept("export", short_clip, "--out", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    adept("export", short_clip, "--out", tmp_path / "a.mp4")
    frames = list(read_frames(tmp_path / "a.mp4"))
    assert (len(frames), frames[0].rgb.shape) == (25, (740, 1200, 3))


def test_stimuli_writes_clips_and_a_manifest(tmp_path):
    assert adept("stimuli", "--scenario", "teleport", "--shapes", 1, "--seeds", 2, "--out", tmp_path).returncode == 0
    assert sorted(row["clip"] for row in table(tmp_path / "clips.csv")) == sorted(
        p.name for p in tmp_path.glob("*.mp4")
    )
    assert len(list(tmp_path.glob("*.truth.json.gz"))) == 4


def test_bad_requests_get_a_message(short_clip, tmp_path):
    before = short_clip.read_bytes()
    for arguments, message in (
        (("export", short_clip, "--out", short_clip), "the clip itself"),
        (("export", short_clip, "--out", tmp_path / "a.gif"), "must end in"),
        (("analyze", short_clip, "--out", short_clip / "under"), "Not a directory"),
        (("analyze", short_clip, "--out", tmp_path, "--settings", tmp_path / "none.toml"), "none.toml"),
        (("evaluate", "--out", tmp_path), "either a FOLDER"),
        (("stimuli", "--out", tmp_path, "--shape", "teapot"), "teapot: not a mesh file"),
    ):
        done = adept(*arguments)
        assert (done.returncode, message in done.stderr) == (1, True), done.stderr
    assert short_clip.read_bytes() == before
