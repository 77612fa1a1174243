"""The baselines' networks. Each takes masks of shape (B, 2, 32, 48), and gives the logits of a later one."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from adept_core.perception.networks import Conv

STEP_S = 0.2  # between the two frames of a pair, and between the LSTM's steps: five frames at 25 frames/s
_CODE = 64
Memory = tuple[Tensor, Tensor]


class _Hourglass(nn.Module):
    """An encoder and a decoder, with skips between them."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.down = nn.ModuleList([Conv(inputs, 32, 4, 2), nn.Sequential(Conv(32, _CODE, 3, 2), Conv(_CODE, _CODE))])
        self.wide = nn.Sequential(Conv(_CODE, 96, 3, 2), Conv(96, 96), Conv(96, _CODE))
        self.up = nn.ModuleList([Conv(_CODE, 32), Conv(32, 32)])
        self.head, self.carry = nn.Conv2d(32, 8, 3, padding=1), nn.Conv2d(inputs, 2, 1)

    def encode(self, masks: Tensor) -> tuple[Tensor, Tensor]:
        code = self.down[1](skip := self.down[0](masks))
        return code + functional.interpolate(self.wide(code), scale_factor=2), skip

    def decode(self, code: Tensor, skip: Tensor, masks: Tensor) -> Tensor:
        fine = self.up[1](functional.interpolate(self.up[0](code), scale_factor=2) + skip)
        logits: Tensor = functional.pixel_shuffle(self.head(fine), 2) + 4 * self.carry(masks)
        return logits.float()


class EncoderDecoder(_Hourglass):
    span_s = 0.2

    def __init__(self) -> None:
        super().__init__(4)

    def forward(self, earlier: Tensor, latest: Tensor) -> Tensor:
        pair = torch.cat([earlier, latest], dim=1)
        return self.decode(*self.encode(pair), pair)


class Gan(EncoderDecoder):
    """The generator. As in pix2pix, it is given no noise."""

    span_s = 1.6


class Critic(nn.Module):
    """Says for each patch whether a mask is the one that truly followed a pair."""

    def __init__(self) -> None:
        super().__init__()
        sizes = ((6, 32), (32, 48), (48, 64))
        layers = (part for a, b in sizes for part in (nn.Conv2d(a, b, 4, 2, 1), nn.LeakyReLU(0.2)))
        self.layers = nn.Sequential(*layers, nn.Conv2d(64, 1, 3, padding=1))

    def forward(self, *masks: Tensor) -> Tensor:
        verdicts: Tensor = self.layers(torch.cat(masks, dim=1))
        return verdicts.float()


class Lstm(_Hourglass):
    """A convolutional LSTM between the encoder and the decoder."""

    span_s = STEP_S

    def __init__(self) -> None:
        super().__init__(2)
        self.gates = nn.Conv2d(2 * _CODE, 4 * _CODE, 3, padding=1)

    def forward(self, sequence: Tensor, memory: Memory | None = None) -> tuple[Tensor, Memory]:
        """(T, B, 2, 32, 48) to the same, a step later."""
        codes, skips = self.encode(masks := sequence.flatten(0, 1))
        hidden, cell = memory or (torch.zeros_like(codes[: sequence.shape[1]]),) * 2
        states = []
        for code in codes.chunk(len(sequence)):
            keep, write, show, content = self.gates(torch.cat([code, hidden], dim=1)).chunk(4, dim=1)
            cell = (keep + 2).sigmoid() * cell + write.sigmoid() * content.tanh()
            states.append(hidden := show.sigmoid() * cell.tanh())
        return self.decode(codes + 4 * torch.cat(states), skips, masks).reshape(sequence.shape), (hidden, cell)


NETWORKS: dict[str, type[EncoderDecoder | Lstm]] = {"encoder-decoder": EncoderDecoder, "gan": Gan, "lstm": Lstm}
