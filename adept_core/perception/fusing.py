"""Making a trained network quicker without changing what it computes."""

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from adept_core.perception.networks import Conv, Segmenter


def for_inference[Network: nn.Module](network: Network, device: torch.device, dtype: torch.dtype) -> Network:
    _fold(network)
    network.to(device, dtype).to(memory_format=torch.channels_last)
    if device.type == "cpu" and dtype == torch.bfloat16:
        _pack(network)
    return network


def _fold(network: nn.Module) -> None:
    """Fold a network's batch norms into its convolutions."""
    network.eval().requires_grad_(False)
    for block in list(network.modules()):
        if isinstance(block, Conv):
            conv, norm = block[0], block[1]
            assert isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            block[0], block[1] = fuse_conv_bn_eval(conv, norm), nn.Identity()
    if isinstance(network, Segmenter):  # its first norm follows a sum of two
        first = network.down[0]
        assert isinstance(first, nn.Sequential)
        norm = first[0]
        assert isinstance(norm, nn.BatchNorm2d)
        network.look, network.motion = (fuse_conv_bn_eval(conv, norm) for conv in (network.look, network.motion))
        network.motion.bias, first[0] = None, nn.Identity()


class _Packed(nn.Module):
    """A convolution and its ReLU as one call to oneDNN, with weights that are laid out once and not on each call."""

    def __init__(self, conv: nn.Module, relu: bool) -> None:
        super().__init__()
        assert isinstance(conv, nn.Conv2d)
        geometry = conv.padding, conv.stride, conv.dilation, conv.groups
        weight = torch.ops.mkldnn._reorder_convolution_weight(conv.weight, *geometry, [1, conv.in_channels, 32, 32])
        self._arguments = weight, conv.bias, *geometry, "relu" if relu else "none", list[float](), ""

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = torch.ops.mkldnn._convolution_pointwise.default(x, *self._arguments)
        return out


def _pack(network: nn.Module) -> None:
    """For a folded network on an x86 processor."""
    for name, child in network.named_children():
        if isinstance(child, Conv | nn.Conv2d):
            setattr(network, name, _Packed(child[0], True) if isinstance(child, Conv) else _Packed(child, False))
        else:
            _pack(child)
