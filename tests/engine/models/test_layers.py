import copy

import pytest
import torch
from diffusers import AutoencoderTiny

from engine.models.layers import PackedConvolution, accelerate


@torch.inference_mode()
def test_a_tiny_decoder_gives_the_same_pictures_out_to_their_edges():
    torch.manual_seed(0)
    stock = AutoencoderTiny(decoder_block_out_channels=(16,) * 4)
    accelerate(fast := copy.deepcopy(stock), torch.device("cpu"), torch.float32)
    for shape in ((2, 4, 5, 3), (1, 4, 1, 1)):
        latents = 3 * torch.randn(shape)
        torch.testing.assert_close(fast.decode(latents).sample, stock.decode(latents).sample)


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="weights are packed only for x86")
@torch.inference_mode()
def test_packed_weights_serve_every_shape_and_are_shared_where_they_can_be():
    layer = torch.nn.Conv2d(48, 192, 3, padding=1)
    packed = PackedConvolution(layer)
    for batch, side in ((1, 8), (2, 8), (3, 8), (4, 8), (4, 32), (1, 8)):
        x = torch.randn(batch, 48, side, side).contiguous(memory_format=torch.channels_last)
        torch.testing.assert_close(packed(x), layer(x))
    assert len(packed.by_layout) < len(packed.by_shape)
