"""A baseline at work on one clip. Its surprise is its error against what is then perceived."""

from collections import deque
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from adept_core.baselines.masks import errors, perceived_mask
from adept_core.baselines.networks import NETWORKS, STEP_S, Lstm, Memory
from adept_core.perception.fusing import folded
from adept_core.perception.networks import load_weights
from adept_core.scene.belief import Prediction
from adept_core.scene.observation import Observation


class _Moment(NamedTuple):
    time_s: float
    mask: Tensor
    foreseen: Tensor  # the mask of a span later
    memory: Memory | None


class Predictor:
    perceives = True

    def __init__(self, name: str, weights: Path) -> None:
        self._network = folded(load_weights(NETWORKS[name](), weights)).to(memory_format=torch.channels_last)
        self._past: deque[_Moment] = deque()

    def _ago(self, now_s: float, span_s: float) -> _Moment | None:
        """Spans go by the clock, so any frame rate will do. None until the clip has run so long."""
        if not self._past or now_s - self._past[0].time_s < span_s - 1e-3:
            return None
        return min(self._past, key=lambda moment: abs(now_s - span_s - moment.time_s))

    @torch.inference_mode()
    def __call__(self, observation: Observation) -> Prediction | float:
        if observation.blank:
            return 0.0
        network, now_s, seen = self._network, observation.time_s, perceived_mask(observation)
        mask, step_ago, memory = torch.from_numpy(seen)[None], self._ago(now_s, STEP_S), None
        if isinstance(network, Lstm):
            (logits,), memory = network(mask[None], step_ago and step_ago.memory)
        else:
            logits = network(step_ago.mask if step_ago else mask, mask)
        # A prediction counts once it has had two frames to go on.
        source = self._ago(now_s, network.span_s + STEP_S) and self._ago(now_s, network.span_s)
        self._past.append(_Moment(now_s, mask, logits.sigmoid(), memory))
        while now_s - self._past[min(1, len(self._past) - 1)].time_s > network.span_s + STEP_S:
            self._past.popleft()
        if not source:
            return 0.0
        error = errors(predicted := source.foreseen[0].numpy(), seen)
        return Prediction(float(error.sum()), predicted.max(axis=0), error)
