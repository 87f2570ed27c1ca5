"""Muon for hidden matrices and kernels, which PyTorch's own does not take, and AdamW for the rest."""

from collections import defaultdict
from typing import cast

import torch
from torch import Tensor, nn

ENDS = ("embedding", "conv_in", "conv_out", "text_projection", "attnpool.c_proj", "heads")


class Optimiser:
    """Never waits for the device, so a step can be recorded. Kernels must be channels-last."""

    def __init__(self, network: nn.Module, decay: float) -> None:
        named = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
        self._weights, self._decay = list(named.values()), decay
        self.rate = torch.zeros((), device=self._weights[0].device)
        alike, rest = defaultdict[torch.Size, list[Tensor]](list), []
        for name, weight in named.items():
            if weight.ndim > 1 and min(weight.shape[:2]) > 8 and not any(end in name for end in ENDS):
                alike[_matrix(weight).shape].append(weight)
            else:
                rest.append(weight)
        self._groups = [(group, self.rate.new_zeros(len(group), *shape)) for shape, group in alike.items()]
        self._adam = torch.optim.AdamW(
            rest, self.rate, (0.9, 0.99), weight_decay=0, fused=True, capturable=self.rate.is_cuda
        )

    @torch.no_grad()
    def step(self) -> None:
        """Gradients are cut to length 1, and passed over unless they are finite."""
        length = nn.utils.get_total_norm([_gradient(weight) for weight in self._weights])
        excess, finite = length.clamp(min=1), length.isfinite()
        vars(self._adam).update(grad_scale=excess, found_inf=1 - finite.float())  # as a GradScaler would
        self._adam.step()
        rate = self.rate * finite
        for group, momentum in self._groups:
            gradient = (torch.stack([_matrix(_gradient(weight)) for weight in group]) / excess).nan_to_num(0, 0, 0)
            update = _orthogonalised(gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95))
            matrices = [_matrix(weight) for weight in group]
            torch._foreach_mul_(matrices, 1 - rate * self._decay)
            torch._foreach_sub_(matrices, (update * (rate * 0.2 * max(update.shape[1:]) ** 0.5)).unbind())


def _gradient(weight: Tensor) -> Tensor:
    return cast(Tensor, weight.grad)


def _matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).view(len(weight), -1)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Pushes every singular value towards 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT.contiguous()
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()
