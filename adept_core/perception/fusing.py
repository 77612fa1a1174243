"""Making a trained network quicker without changing what it computes."""

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from adept_core.perception.formats import BLOCK_CHANNELS
from adept_core.perception.networks import Conv, Segmenter


def folded[Network: nn.Module](network: Network) -> Network:
    """Fold a network's batch norms into its convolutions."""
    network.eval().requires_grad_(False)
    for block in list(network.modules()):
        if isinstance(block, Conv):
            conv, norm = block[0], block[1]
            assert isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            block[0], block[1] = fuse_conv_bn_eval(conv, norm), nn.Identity()
    if isinstance(network, Segmenter):
        first = network.down[0]
        assert isinstance(first, nn.Sequential)
        norm = first[0]
        assert isinstance(norm, nn.BatchNorm2d)
        stem = nn.Conv2d(BLOCK_CHANNELS, norm.num_features, 1, bias=False).eval().requires_grad_(False)
        stem.weight.copy_(network.stem_weight())
        network.stem, first[0] = fuse_conv_bn_eval(stem, norm), nn.Identity()
    return network
