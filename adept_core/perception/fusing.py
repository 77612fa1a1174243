"""Making a trained network quicker without changing what it computes."""

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from adept_core.perception.networks import Conv, Segmenter


def folded[Network: nn.Module](network: Network) -> Network:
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
    return network
