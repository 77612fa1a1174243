import re
from pathlib import Path

import numpy as np
import pytest
import trimesh

from adept_core import InputError, analyze
from adept_core.clips.manifest import ADEPT_SCENARIOS, read_manifest
from adept_core.clips.truth import read_truth
from adept_core.evaluation.metrics import evaluate
from adept_core.scene.camera import orbit_camera
from adept_core.stimuli.render import Renderer
from adept_core.stimuli.scenario import scenario_files
from adept_core.stimuli.scene import Body, Look, Scene, Surface
from adept_core.stimuli.sets import make_stimuli, plan
from adept_core.stimuli.shapes import shape_class, training_shape, unseen_shapes
from adept_core.stimuli.simulate import simulate

DOCUMENTED = re.search(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/stimuli.md").read_text(), re.DOTALL)[1]


FILMED = ["create", "overturn", "delay", "block", "teleport", "grow", "repaint", "levitate"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    list(make_stimuli(plan(scenario_files(FILMED), ["boot"], range(1)), folder, jobs=1))
    entries = read_manifest(folder / "clips.csv")
    return folder, entries, {clip: analyze(folder / clip) for clip in {entry.clip for entry in entries}}


def test_the_papers_scenarios_have_all_their_controls():
    draws = plan(scenario_files(["paper", "further", "intphys"]), ["boot"], range(1))
    for scenario, (_, _, controls) in ADEPT_SCENARIOS.items():
        labels = sorted(entry.label for draw in draws for entry in draw.entries() if entry.scenario == scenario)
        assert labels == ["control"] * len(controls) + ["surprise"]


def test_the_model_orders_scenarios_rightly_from_pixels(made):
    _, entries, analyses = made
    assert evaluate(entries, {clip: analysis.score for clip, analysis in analyses.items()}).wrong_pairs == []
    assert [entry.clip for entry in entries if entry.label == "control" and analyses[entry.clip].surprising] == []


@pytest.mark.parametrize(
    "scenario", ["create", "short-overturn", "delay", "block", "teleport", "grow", "repaint", "levitate"]
)
def test_the_explanation_names_what_happened(made, scenario):
    folder, entries, analyses = made
    clip = next(entry.clip for entry in entries if (entry.scenario, entry.label) == (scenario, "surprise"))
    assert analyses[clip].main_event.event in read_truth(folder / clip).violations[0].events


def test_test_shapes_come_in_four_classes_and_are_never_trained_on():
    shapes, rng = unseen_shapes(200), np.random.default_rng(0)
    assert len(set(shapes)) == 200
    assert [shape_class(shape) for shape in shapes[:4]] == ["geometric", "real-life", "in-class", "out-class"]
    assert not set(shapes) & {training_shape(rng) for _ in range(3000)}


def test_the_documented_file_works_with_a_users_mesh_and_is_not_made_twice(tmp_path):
    (tmp_path / "mine.toml").write_text(DOCUMENTED)
    trimesh.creation.capsule().export(tmp_path / "my toy.stl")
    draws = plan([tmp_path / "mine.toml"], [str(tmp_path / "my toy.stl")], range(1))
    list(make_stimuli(draws, tmp_path / "out"))
    stamps = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").glob("*.mp4")}
    list(make_stimuli(draws, tmp_path / "out"))
    assert len(stamps) == 2
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    assert [entry.shape_class for entry in read_manifest(tmp_path / "out/clips.csv")] == ["custom"] * 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("uniform(-0.9, -0.5)", "uniform(-0.9, oops)", r"let\.lane: 'oops' is not defined"),
        ("velocity = [0, 1, 0]", "velocty = [0, 1, 0]", r"bodies\.toy: velocty: no such field"),
        ('colour = "steelblue"', 'colour = "bleu"', r"bodies\.screen\.colour: 'bleu' is not a colour"),
        ('unlike = "stays"', 'unlike = "stay"', r"clips\.gone\.reveals: 'stay' is not one of"),
        ("at_s = 2.5, present", "at_s = -1, present", r"clips\.gone\.cues\.toy\[1\]: at_s"),
        ("at_s = 2.5, present", "at_s = 0.5, present", r"clips\.gone: .* toy at 0\.50 s .* in view"),
        ("uniform(-0.9, -0.5)", "__import__('os')", r"let\.lane"),
        ("[let]", "[let", "line"),
    ],
)
def test_a_mistake_in_a_scenario_file_is_reported_with_its_place(tmp_path, old, new, message):
    assert old in DOCUMENTED
    (tmp_path / "mine.toml").write_text(DOCUMENTED.replace(old, new))
    with pytest.raises(InputError, match=rf"mine\.toml: .*{message}"):
        list(make_stimuli(plan([tmp_path / "mine.toml"], ["cube"], range(1)), tmp_path))


def test_the_renderer_casts_shadows_and_smooths_edges():
    ball = Body(name="b", shape="sphere", half_extents=(0.5,) * 3, colour=(1, 0, 0), at=(-1.5, 0))
    renderer = Renderer(orbit_camera(), Look(floor=Surface(grain=0)))
    empty, picture = renderer.render(()), renderer.render(next(simulate(Scene(bodies=(ball,), duration_s=0.04))))
    assert (picture.ids == 0).sum() == pytest.approx(np.pi * (0.5 * 525 / 7.03) ** 2, rel=0.05)
    darkening = (empty.rgb.astype(int) - picture.rgb)[..., 1]
    assert (darkening[picture.ids < 0] > 20).sum() > 300
    outline = (
        (picture.ids[:110] < 0) & (darkening[:110] > 15) & (picture.rgb[:110, :, 0] > picture.rgb[:110, :, 1] + 15)
    )
    assert outline.sum() > 5  # pixels beside the ball that are partly red
