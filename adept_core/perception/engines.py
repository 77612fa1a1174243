"""Running a trained network on one example at a time, so that no result depends on batching.

On a processor ncnn runs it, faster than torch does. The translation is cached, so torch need not be imported.
"""

import hashlib
import io
import shutil
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

import ncnn
import numpy as np
lazy import torch

from adept_core.arrays import Floats, Records
from adept_core.files import cache_folder, write_whole
from adept_core.perception.formats import weights_file
lazy from adept_core.perception import networks
lazy from adept_core.perception.fusing import folded
lazy from adept_core.perception.translation import translate

Engine = Callable[..., Floats]
Name = Literal["Segmenter", "Magnifier", "Derenderer"]
Adapted = Mapping[str, Records] | None
_SOURCES = ("networks.py", "fusing.py", "translation.py")


def _network(name: Name, folder: Path, adapted: Adapted) -> torch.nn.Module:
    network: torch.nn.Module = networks.load_weights(getattr(networks, name)(), folder, adapted)
    return network


def _translation(name: Name, folder: Path, adapted: Adapted) -> tuple[bytes, bytes]:
    digest = hashlib.sha256(b"".join(Path(__file__).with_name(source).read_bytes() for source in _SOURCES))
    with suppress(OSError):  # loading it names the cause
        digest.update(weights_file(folder, name).read_bytes())
    for key, value in (adapted or {}).items():
        digest.update(repr((key, value.shape, value.dtype)).encode() + value.tobytes())
    shelf = "analyses" if adapted else "kernels"  # profiles are many, and the first folder is kept to a size
    path = cache_folder() / shelf / f"{name}-{digest.hexdigest()[:32]}.zip"
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.read("layers"), archive.read("weights")
    layers, weights = translate(_network(name, folder, adapted))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("layers", layers)
        archive.writestr("weights", weights)
    with suppress(OSError):  # a full or read-only cache only costs time
        write_whole(path, content.getvalue())
    return layers, weights


def _on_processor(layers: bytes, weights: bytes) -> Engine:
    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False  # or processors would differ in their results
    net.load_param_mem(layers)
    net.load_model_mem(weights)
    names, (output,) = net.input_indexes(), net.output_indexes()

    def run(*inputs: Floats) -> Floats:
        extractor = net.create_extractor()
        for name, planes in zip(names, inputs, strict=True):
            extractor.input(name, ncnn.Mat(planes))
        return np.array(extractor.extract(output)[1])

    return run


def _on_gpu(network: torch.nn.Module) -> Engine:
    network = folded(network).cuda()

    @torch.inference_mode()
    def run(*inputs: Floats) -> Floats:
        return np.asarray(network(*(torch.from_numpy(planes[None]).cuda() for planes in inputs))[0].cpu())

    return run


def load_engine(name: Name, folder: Path, adapted: Adapted = None, use_gpu: bool = True) -> Engine:
    """It takes contiguous float32 arrays. The weights are the folder's, unless a profile's adapted ones are given."""
    if use_gpu and shutil.which("nvidia-smi") and torch.cuda.is_available():
        return _on_gpu(_network(name, folder, adapted))
    return _on_processor(*_translation(name, folder, adapted))
