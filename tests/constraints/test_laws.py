import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import moving_ball, table
from typer.testing import CliRunner

import adept_core
from adept_core import InputError
from adept_core.cli.main import app
from adept_core.constraints import implication, tracking


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(tracking, "STEPS", 60)


def adept(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def swing(frames=80):
    time_s = np.arange(frames) / 10
    return np.c_[80 + 50 * np.exp(-0.05 * time_s) * np.sin(2 * np.pi * time_s / 1.7), np.full(frames, 60)]


def toss(seed):
    rng, time = np.random.default_rng(seed), np.linspace(-1, 1, 7)
    return np.c_[80 + rng.uniform(-50, 50) * time, rng.uniform(10, 35) + rng.uniform(30, 50) * time**2]


def test_height_is_learned_from_parabolas_and_holds_on_an_unseen_toss(tmp_path):
    for seed in range(7):
        moving_ball(tmp_path / ("train" if seed else "test") / f"toss{seed}.mp4", toss(seed))
    adept("learn", "free-fall", tmp_path / "train", "--test", tmp_path / "test", "--out", tmp_path / "out")
    rows = table(tmp_path / "out/track.csv")
    assert len(rows) == 49
    assert np.corrcoef([float(row["value"]) for row in rows if row["clip"] == "toss0"], -toss(0)[:, 1])[0, 1] > 0.98


@pytest.mark.parametrize("teacher", ["equation", "adversarial"])
def test_a_pendulum_gives_its_period_and_a_spike_where_it_breaks_its_law(tmp_path, teacher, monkeypatch):
    if teacher == "adversarial":  # its critic has to learn first
        monkeypatch.undo()
    adept("learn", "pendulum", moving_ball(tmp_path / "a.mp4", swing()), "--teacher", teacher, "--out", tmp_path)
    assert json.loads((tmp_path / "parameters.json").read_text())["period_s"] == pytest.approx(1.7, rel=0.02)
    broken = moving_ball(tmp_path / "b.mp4", np.r_[swing()[:34], swing()[39:]])
    trace = adept_core.analyze(broken, model=str(tmp_path / "pendulum.tracker")).surprise
    assert 34 <= trace.argmax() <= 38
    assert trace.max() > 5 * trace[:34].max()
    adept("learn", "apply", tmp_path / "pendulum.tracker", broken, "--out", tmp_path / "applied")
    assert (
        np.corrcoef([float(row["value"]) for row in table(tmp_path / "applied/track.csv")[:34]], swing()[:34, 0])[0, 1]
        > 0.99
    )


@pytest.mark.parametrize(
    ("law", "places", "message"),
    [
        ("free-fall", toss(0), "too few frames"),
        ("free-fall", swing(), "does not follow"),
        ("pendulum", np.random.default_rng(0).uniform(20, 80, (80, 2)), "does not follow"),
        ("pendulum", np.c_[np.linspace(10, 150, 60), np.full(60, 50)], "does not follow|swings"),
    ],
)
def test_unfit_footage_gets_a_message_and_no_track(tmp_path, monkeypatch, law, places, message):
    monkeypatch.setattr(tracking, "STARTS", 2)
    monkeypatch.setattr(tracking, "STEPS", 30)
    with pytest.raises(InputError, match=message):
        adept_core.learn(moving_ball(tmp_path / "clip.mp4", places), law)


def test_the_documented_law_of_a_users_own_works(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/laws.md").read_text()
    monkeypatch.chdir(tmp_path)
    for k in range(3):
        moving_ball(Path(f"rolling/{k}.mp4"), np.c_[np.linspace(15, 145, 20), np.linspace(20 + 20 * k, 70, 20)])
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert np.corrcoef([float(row["u"]) for row in table(tmp_path / "tracks/track.csv")[:20]], range(20))[0, 1] > 0.99


def test_two_detectors_learn_from_implication_alone_and_can_be_applied(tmp_path):
    assert int(re.search(r"(\d+) of 128", adept("learn", "implication", "--out", tmp_path))[1]) >= 126
    cv2.imwrite(str(tmp_path / "empty.png"), np.full((90, 90, 3), 150, np.uint8))
    adept("learn", "apply", tmp_path / "implication.detectors", tmp_path / "empty.png", "--out", tmp_path / "applied")
    assert [(row["a"], row["b"]) for row in table(tmp_path / "applied/track.csv")] == [("0", "0")]
    with pytest.raises(InputError, match="too few images"):
        next(implication.learn_detectors(np.zeros((5, 56, 56, 3), np.uint8)))
