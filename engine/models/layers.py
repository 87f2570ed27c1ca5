"""Faster stand-ins for some diffusers layers. Each computes the same function as the one it replaces."""

import torch
import torch.nn.functional as F
from diffusers import AutoencoderTiny
from diffusers.models.attention_processor import Attention
from diffusers.models.upsampling import Upsample2D
from torch import Tensor, nn

SHORT_ATTENTION = 64 * 64  # query-key pairs, below which two plain products beat the CPU's fused kernel


class Enlarge(nn.Module):
    """Nearest-neighbour doubling and a 3 x 3 convolution in one, with 4 multiplications in place of 9."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        taps = torch.tensor([[0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0]], dtype=torch.float32)
        weight = torch.einsum("ay,oiyx,bx->ioab", taps, convolution.weight.float(), taps)
        self.weight, self.bias = nn.Parameter(weight), convolution.bias

    def forward(self, x: Tensor, output_size: None = None) -> Tensor:
        return F.conv_transpose2d(x, self.weight, self.bias, stride=2, padding=1)


class EnlargeToColours(nn.Module):
    """A tiny decoder's last enlargement and its convolution to RGB, as one convolution at the smaller size."""

    def __init__(self, enlarge: Enlarge, colours: nn.Conv2d) -> None:
        super().__init__()
        self.separately = nn.Sequential(enlarge, colours.float())
        channels = len(enlarge.weight)
        self.together = nn.Conv2d(channels, 4 * colours.out_channels, 3, padding=1)
        # Both are linear, so the kernel is their answer to a single lit cell in each channel.
        lit = F.pad(torch.eye(channels)[..., None, None], (2, 2, 2, 2))
        dark, answers = (F.pixel_unshuffle(self.separately(x), 2)[..., 1:4, 1:4] for x in (0 * lit[:1], lit))
        self.together.weight.data = (answers - dark).flip(2, 3).transpose(0, 1).detach()
        self.together.bias = nn.Parameter(dark[0, :, 1, 1].detach().contiguous())  # oneDNN ignores strides

    def forward(self, x: Tensor) -> Tensor:
        picture = F.pixel_shuffle(self.together(x), 2)
        for edge, strip in ((0, slice(2)), (-1, slice(-2, None))):  # only here does the second padding count
            picture[:, :, edge] = self.separately(x[:, :, strip])[:, :, edge]
            picture[..., edge] = self.separately(x[..., strip])[..., edge]
        return picture


class FloatGroupNorm(nn.Module):
    """The CPU's channels-last bfloat16 kernel is several times slower than a detour through float32."""

    def __init__(self, norm: nn.GroupNorm) -> None:
        super().__init__()
        self.norm = norm.float()

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x.float()).to(x.dtype)


class PackedConvolution(nn.Module):
    """Keeps the weights in oneDNN's own layout, into which PyTorch would convert them on every call.

    The layout depends on the input's shape, and converting from a wrong one takes longer than the convolution.
    """

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.geometry = (layer.padding, layer.stride, layer.dilation, layer.groups)
        self.latest, self.bias = layer.weight.detach(), layer.bias
        self.by_shape: dict[torch.Size, Tensor] = {}
        self.by_layout: dict[bytes, Tensor] = {}

    def forward(self, x: Tensor) -> Tensor:
        if x.shape not in self.by_shape:
            packed = torch.ops.mkldnn._reorder_convolution_weight(self.latest.to_dense(), *self.geometry, x.shape)
            layout = torch.ops.mkldnn._get_mkldnn_serialized_md(packed).numpy().tobytes()
            self.by_shape[x.shape] = self.latest = self.by_layout.setdefault(layout, packed)
        weight = self.by_shape[x.shape]
        return torch.ops.mkldnn._convolution_pointwise(x, weight, self.bias, *self.geometry, "none", [], "")


class PackedLinear(nn.Module):
    """As PackedConvolution."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed, self.bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight, 1024), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")


class SharedTextAttention:
    """Attention whose text has one row per prompt, not per picture, so its keys and values are computed once."""

    def __call__(
        self, attn: Attention, x: Tensor, encoder_hidden_states: Tensor | None = None, attention_mask: None = None
    ) -> Tensor:
        context = x if encoder_hidden_states is None else encoder_hidden_states
        query, key, value = (
            part.reshape(len(context), -1, attn.heads, part.shape[-1] // attn.heads).transpose(1, 2)
            for part in (attn.to_q(x), attn.to_k(context), attn.to_v(context))
        )
        if x.is_cpu and x.shape[1] * context.shape[1] <= SHORT_ATTENTION:
            mixed = (query @ (key * attn.scale).transpose(2, 3)).softmax(-1) @ value
        else:
            mixed = F.scaled_dot_product_attention(query, key, value, scale=attn.scale)
        return attn.to_out[0](mixed.transpose(1, 2).reshape(*x.shape[:2], -1))


def accelerate(network: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    """Move a network to its device and swap in the faster layers."""
    for parent in list(network.modules()):
        children = list(parent.named_children())
        for (name, layer), following in zip(children, [*children[1:], None], strict=False):
            if isinstance(layer, Upsample2D) and layer.use_conv and layer.norm is None:
                setattr(parent, name, Enlarge(layer.conv))
            elif _doubles(layer) and following and isinstance(following[1], nn.Conv2d):
                setattr(parent, name, nn.Identity())
                setattr(parent, following[0], Enlarge(following[1]))
    if isinstance(network, AutoencoderTiny) and device.type == "cpu":
        *rest, enlarge, colours = network.decoder.layers
        if isinstance(enlarge, Enlarge):
            network.decoder.layers = nn.Sequential(*rest, EnlargeToColours(enlarge, colours))
    nn.Module.to(network, device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    network.eval().requires_grad_(False)
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx2"):
        stand_ins: dict[type, type] = {nn.Conv2d: PackedConvolution, nn.Linear: PackedLinear}
        if dtype == torch.bfloat16:
            stand_ins[nn.GroupNorm] = FloatGroupNorm
        for parent in list(network.modules()):
            for name, layer in list(parent.named_children()):
                if type(layer) in stand_ins:
                    setattr(parent, name, stand_ins[type(layer)](layer))


def _doubles(layer: nn.Module) -> bool:
    return isinstance(layer, nn.Upsample) and layer.mode == "nearest" and layer.scale_factor == 2
