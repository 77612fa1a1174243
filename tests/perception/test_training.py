import json
from copy import deepcopy

import pytest
import torch
from safetensors.torch import load_file

from adept_core import InputError, analyze
from adept_core.perception.networks import Derenderer
from adept_core.perception.training import loop, train_magnifier
from adept_core.perception.training.optimiser import Optimiser
from adept_core.perception.training.train import Plan, train


def test_training_makes_weights_that_analysis_can_use(tmp_path, short_clip):
    plan, losses = Plan(frames=24, segmenter_steps=160, derenderer_steps=10, validation_frames=4), []
    figures = train(
        tmp_path, plan, lambda stage, done, total, remark: losses.append(remark) if "segmenter" in stage else None
    )
    assert float(losses[-1].split()[1]) < float(losses[0].split()[1]) / 2
    assert figures == json.loads((tmp_path / "validation.json").read_text())
    assert figures["mean_occluder_overlap"] > 0.1
    assert len(analyze(short_clip, weights=tmp_path).frames) == 25
    with pytest.raises(InputError, match="other options"):
        train(tmp_path, Plan(), print)


def test_the_magnifier_learns_to_find_objects(tmp_path):
    plan = train_magnifier.Plan(frames=40, steps=100, batch=2, validation_frames=20)
    figures = train_magnifier.train(tmp_path, plan, lambda *_: None)
    assert figures["mean_object_overlap"] > 0.25
    assert (tmp_path / "magnifier.safetensors").exists()


def test_a_step_of_a_wide_layer_is_that_of_torchs_muon():
    torch.manual_seed(0)
    ours, inputs = torch.nn.Linear(96, 64, bias=True), torch.randn(3, 200, 96)
    first, theirs = ours.weight.detach().clone(), deepcopy(ours)
    optimiser = Optimiser(ours)
    muon = torch.optim.Muon([theirs.weight], 0.01, 0.04, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    for batch in inputs:
        optimiser.step((batch @ ours.weight.T).square().mean() / 10, 0.01)
        muon.zero_grad()
        ((batch @ theirs.weight.T).square().mean() / 10).backward()
        muon.step()
    assert (ours.weight - theirs.weight).norm() < 0.05 * (ours.weight - first).norm()


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_EVERY_S", -1)

    def run(folder, stop_at=None):
        torch.manual_seed(0)
        network, steps = Derenderer(), []

        def loss(rng, device):
            if len(steps) == stop_at:
                raise KeyboardInterrupt
            crops = torch.tensor(rng.standard_normal((4, 6, 32, 32), "f4"), device=device)
            return network(crops, torch.zeros(4, 8, device=device)).square().mean()

        loop.optimise(network, loop.Task(loss), 6, 0, folder, lambda step, _: steps.append(step))
        return steps

    run(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", stop_at=4)
    assert run(tmp_path / "broken") == [5, 6]
    whole, resumed = (load_file(tmp_path / name / "derenderer.safetensors") for name in ("whole", "broken"))
    assert all(torch.allclose(whole[name], resumed[name], atol=1e-6) for name in whole)
