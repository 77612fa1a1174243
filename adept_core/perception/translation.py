"""From a torch network to ncnn's two-part format: a text that lists the layers, and their weights."""

import operator
from collections.abc import Iterator

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from adept_core.perception.fusing import folded

_MAGIC = 7767517
_FLOAT32 = torch.zeros(1)  # the tag before a layer's weights
# Wide layers have few cells, so reading Winograd's larger weights takes longer than its sums save.
_MOST_WINOGRAD_CHANNELS, _NO_WINOGRAD = 96, "31=64"


def _layer(step: object, node: fx.Node, relu: bool) -> tuple[str, list[object], list[Tensor]]:
    """A layer's type, numbered parameters and weights."""
    if isinstance(step, nn.Conv2d | nn.Linear):
        weights = [_FLOAT32, step.weight, torch.zeros(len(step.weight)) if step.bias is None else step.bias]
        outputs, size = len(step.weight), step.weight.numel()
        if isinstance(step, nn.Linear):
            return "InnerProduct", [f"0={outputs} 1=1 2={size} 9={relu:d}"], weights
        shape = f"1={step.kernel_size[0]} 3={step.stride[0]} 4={step.padding[0]}"
        hints = [_NO_WINOGRAD] * (outputs > _MOST_WINOGRAD_CHANNELS)
        return "Convolution", [f"0={outputs}", shape, f"5=1 6={size} 9={relu:d}", *hints], weights
    if step is functional.interpolate:
        return "Interp", ["0=1", *(f"{axis}={node.kwargs['scale_factor']:.1f}" for axis in (1, 2))], []
    if step is functional.pixel_shuffle:
        return "PixelShuffle", [f"0={node.args[1]}"], []
    plain: dict[object, str] = {"add_": "BinaryOp", operator.add: "BinaryOp", nn.ReLU: "ReLU", nn.Flatten: "Flatten"}
    return plain[type(step) if isinstance(step, nn.Module) else step], [], []


def _layers(network: nn.Module) -> Iterator[tuple[str, list[str], list[str], list[object], list[Tensor]]]:
    """Each layer's type, inputs, outputs, parameters and weights. In ncnn an output can be read only once."""
    graph = fx.symbolic_trace(network).graph
    steps = {n: network.get_submodule(str(n.target)) if n.op == "call_module" else n.target for n in graph.nodes}
    for node, step in steps.items():
        if isinstance(step, nn.Identity) or step == "float":
            node.replace_all_uses_with(node.args[0])
            graph.erase_node(node)
    rectified = set()
    for node in graph.nodes:
        if isinstance(steps[node], nn.ReLU) and isinstance(steps[source := node.args[0]], nn.Conv2d | nn.Linear):
            rectified.add(source)
            node.replace_all_uses_with(source)
            graph.erase_node(node)
    for node in graph.nodes:
        if node.op == "output":
            return
        inputs = [f"{source}>{node}" if len(source.users) > 1 else f"{source}" for source in node.all_input_nodes]
        if node.op == "placeholder":
            yield "Input", [], [f"{node}"], [], []
        else:
            kind, parameters, weights = _layer(steps[node], node, node in rectified)
            yield kind, inputs, [f"{node}"], parameters, weights
        if len(node.users) > 1:
            yield "Split", [f"{node}"], [f"{node}>{user}" for user in node.users], [], []


def translate(network: nn.Module) -> tuple[bytes, bytes]:
    layers = list(_layers(folded(network)))
    lines = [f"{_MAGIC}", f"{len(layers)} {sum(len(outputs) for _, _, outputs, *_ in layers)}"]
    for number, (kind, inputs, outputs, parameters, _) in enumerate(layers):
        lines.append(" ".join(map(str, (kind, number, len(inputs), len(outputs), *inputs, *outputs, *parameters))))
    weights = b"".join(tensor.numpy().tobytes() for *_, tensors in layers for tensor in tensors)
    return "\n".join([*lines, ""]).encode(), weights
