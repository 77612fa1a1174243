import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from adept_core import InputError
from adept_core.analysis.request import SHIPPED_WEIGHTS
from adept_core.perception import networks
from adept_core.perception.engines import load_engine

SHAPES = {"Segmenter": [(64, 24, 40)], "Magnifier": [(6, 32, 32)], "Derenderer": [(6, 32, 32), (8,)]}


def inputs(name):
    return [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in SHAPES[name]]


@pytest.mark.parametrize("name", SHAPES)
def test_a_translated_network_computes_what_the_trained_one_does(name):
    network = networks.load_weights(getattr(networks, name)(), SHIPPED_WEIGHTS).eval()
    expected = network(*(torch.tensor(planes[None]) for planes in inputs(name)))[0].detach().numpy()
    assert load_engine(name, SHIPPED_WEIGHTS, use_gpu=False)(*inputs(name)) == pytest.approx(expected, abs=1e-3)


def test_a_damaged_translation_is_made_again_and_other_weights_get_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("ADEPT_CACHE", str(tmp_path))

    def output(adapted=None):
        return load_engine("Derenderer", SHIPPED_WEIGHTS, adapted, use_gpu=False)(*inputs("Derenderer"))

    first = output()
    (cached,) = tmp_path.rglob("*.zip")
    content = cached.read_bytes()
    for damaged in (content[:5000], content[:5000] + bytes(5000) + content[10_000:]):
        cached.write_bytes(damaged)
        assert (output() == first).all()
    assert (output({name: value.numpy() for name, value in networks.Derenderer().state_dict().items()}) != first).any()
    with pytest.raises(InputError, match="does not have weights"):
        load_engine("Derenderer", tmp_path)


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="torch runs the networks on a GPU")
def test_torch_is_not_imported_once_the_translation_is_cached(surprise, short_clip):
    code = "import sys, adept_core; adept_core.analyze(sys.argv[1]); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, short_clip], text=True).strip() == "False"
