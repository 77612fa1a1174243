"""Muon (Jordan and others, 2024) for the inner layers' weights, where it learns twice as fast; AdamW for the rest."""

import math

import torch
from torch import Tensor, nn

from adept_core.perception.networks import fast_dtype

_LEAST_INNER_WIDTH = 32
_MOMENTUM, _DECAY = 0.95, 0.04
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.775, 2.0315), 4


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near to 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    (a, b, c), x = _NEWTON_SCHULZ, (matrix / matrix.norm().clamp(min=1e-7)).to(fast_dtype(matrix.device))
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return torch.as_tensor(x)


class _Muon(torch.optim.Optimizer):
    """torch's own always works in bfloat16, which takes most processors ten times as long."""

    @torch.no_grad()
    def step(self, closure: object = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if (gradient := weight.grad) is not None:
                momentum = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
                update = _orthogonalised(gradient.lerp(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM))
                size = 0.2 * math.sqrt(max(weight.shape))  # of AdamW's steps, so that one rate suits both
                weight.mul_(1 - group["lr"] * _DECAY).add_(update, alpha=-group["lr"] * size)


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._network = network
        inner = [p for p in network.parameters() if p.ndim > 1 and min(p.shape[:2]) >= _LEAST_INNER_WIDTH]
        rest = [p for p in network.parameters() if not any(p is other for other in inner)]
        # Muon takes matrices only, so it is given views of the convolutions' kernels.
        self._views = {p: nn.Parameter(_matrix(p.detach())) for p in inner}
        self.parts: list[torch.optim.Optimizer] = [
            _Muon(self._views.values(), {}),
            torch.optim.AdamW(rest, weight_decay=0.01, betas=(0.9, 0.98), fused=True),
        ]

    def step(self, loss: Tensor, rate: float) -> None:
        self._network.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        for parameter, view in self._views.items():
            view.grad = None if parameter.grad is None else _matrix(parameter.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def _matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).view(len(weight), -1)
