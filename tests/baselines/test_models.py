import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import excerpt, table
from typer.testing import CliRunner

from adept_core import InputError, analyze
from adept_core.analysis.models import BASELINES
from adept_core.analysis.request import SHIPPED_WEIGHTS
from adept_core.baselines import train
from adept_core.baselines.networks import NETWORKS
from adept_core.cli.main import app
from adept_core.perception.networks import load_weights


@pytest.mark.parametrize("name", BASELINES)
def test_a_shipped_baseline_predicts_unseen_scenes_better_than_copying(name):
    network = load_weights(NETWORKS[name](), SHIPPED_WEIGHTS / "baselines")
    predicted, copied = np.mean(list(train._validate(network, train._shard((9, 9, 9), 12))), axis=0)
    assert predicted < 0.8 * copied


def test_training_writes_all_three_and_their_figures(tmp_path):
    figures = train.train(tmp_path, train.Plan(scenes=2, steps=2, validation_scenes=1), lambda *_: None)
    assert len(list(tmp_path.glob("*.safetensors"))) == 3
    assert figures == json.loads((tmp_path / "validation.json").read_text())


def test_one_command_compares_all_models_with_imported_traces_and_a_sweep(surprise_clip, tmp_path):
    (traces := tmp_path / "big <model>.csv").write_text(
        "Clip;Frame;Surprise\nvanish-surprise;10;-3,5\nVanish-Control.mp4;10;-4\nvanish-control;20;-1,25\n"
    )
    arguments = ["evaluate", surprise_clip.parent, "--model", "all", "--model", traces, "--out", tmp_path, "--jobs", 1]
    arguments += ["--sweep", "novelty.rare_event_cost=12,20"]
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    overall = {
        row["model"]: row["relative_accuracy"] for row in table(tmp_path / "accuracy.csv") if row["subset"] == "all"
    }
    assert list(overall)[2:] == [*BASELINES, "big <model>"]
    assert (overall["adept novelty.rare_event_cost=20"], overall["big <model>"]) == ("1.0", "0.0")
    assert table(tmp_path / "differences.csv")[-1]["difference"] == "1.0"
    assert "big &lt;model&gt;" in (tmp_path / "report.html").read_text()
    assert max(float(row["score"]) for row in table(tmp_path / "summary.csv")) == pytest.approx(12, abs=1)
    with pytest.raises(InputError, match="no trace of short"):
        analyze(excerpt(surprise_clip, 0, 3, tmp_path / "short.mp4"), model=str(traces))


def test_a_baseline_shows_what_it_predicted_and_never_looks_ahead(short_clip, tmp_path):
    from dataclasses import replace

    from adept_core.baselines.predictor import Predictor

    whole = analyze(short_clip, model="lstm")
    assert any(kind == "predicted" for kind, _ in whole.frames[-1].belief.regions)
    assert analyze(short_clip, model="lstm").frames[-1].belief.regions[0][1].shape[1] == 2  # from the cache
    predictor, seen = Predictor("lstm", SHIPPED_WEIGHTS / "baselines"), [r.observation for r in whole.frames]
    assert [predictor(observation) for observation in seen[:20]][-1].surprise == pytest.approx(whole.surprise[19])
    assert predictor(replace(seen[20], outlines=())).surprise > 5 * whole.surprise[20]


def test_the_documented_plug_in_is_installed_and_run(short_clip, tmp_path):
    page, package = (Path(__file__).parents[2] / "docs/models.md").read_text(), tmp_path / "package"
    package.mkdir()
    for file, language in (("frame_change.py", "python"), ("pyproject.toml", "toml")):
        (package / file).write_text(re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1])
    assert sum(len(file.read_text().splitlines()) for file in package.iterdir()) < 30
    install = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", tmp_path / "site", package]
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    command = [
        Path(sys.executable).with_name("adept"),
        "analyze",
        short_clip,
        "--model",
        "frame-change",
        "--out",
        tmp_path,
    ]
    search = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"PYTHONPATH": search})
    trace = [float(row["surprise"]) for row in table(tmp_path / "short/trace.csv")]
    assert trace[0] == 0 < min(trace[1:])
