"""What the autoencoder and CLIP, which the UNet stands on, are trained to do."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from training.pocket.fitting import DEVICE, Stage, uniform
from training.pocket.networks import VIEW, WIDTH, Clip
from training.pocket.paint import SIZE
from training.pocket.pool import Pool, signed


def train_autoencoder(stage: Stage, vae: Any, pool: Pool, batch: int, critic: Any) -> None:
    span, rows, few = (
        torch.arange(SIZE // 2, device=DEVICE),
        torch.arange(batch, device=DEVICE).view(-1, 1, 1),
        batch // 4,
    )

    def features(pictures: Tensor) -> list[Tensor]:
        first = critic.bn1(critic.conv1(2.2 * pictures + 0.2)).relu()  # about ImageNet's scale
        second = critic.layer1(critic.maxpool(first))
        return [first, second, critic.layer2(second)]

    def loss() -> Tensor:
        top, left = torch.randint(SIZE // 2 + 1, (2, batch, 1), device=DEVICE) + span
        crops = signed(pool.draw(batch)[0][rows, top[:, :, None], left[:, None]])
        latents = vae.encoder(crops).float()
        variance, mean = torch.var_mean(latents, (0, 2, 3))
        spread = (mean**2 + (variance + 1e-4).log() ** 2 / 4).mean()
        # Halved and mirrored latents must decode to halved and mirrored pictures: such latents are easier to paint.
        halved = F.l1_loss(vae.decoder(F.avg_pool2d(latents[:few], 2)).float(), F.avg_pool2d(crops[:few], 2))
        latents, crops = (
            torch.where(rows[..., None] >= batch - few, x.flip(3), x).contiguous(memory_format=torch.channels_last)
            for x in (latents, crops)
        )
        decoded = vae.decoder(latents + torch.randn_like(latents) * uniform(0, 0.5, batch) ** 2).float()
        pairs = zip(features(decoded), features(crops), strict=True)
        perceived = torch.stack(
            [(a - b).abs().mean(dtype=torch.float32) / b.mean(dtype=torch.float32) for a, b in pairs]
        )
        return F.l1_loss(decoded, crops) + 0.3 * perceived.mean() + 0.2 * halved + 0.03 * spread

    stage.fit(vae, loss, pool.refresh, 1e-3)


def train_clip(stage: Stage, clip: Clip, pool: Pool, batch: int) -> None:
    # Each state must also spell its own word and earlier ones, or "red cat on the left" would come unbound.
    lags, count, few = (0, 1, 3), clip.token_embedding.num_embeddings, batch // 4
    heads = nn.ModuleList(nn.Linear(WIDTH, count) for _ in lags).to(DEVICE)
    heads.requires_grad_(clip.positional_embedding.requires_grad)
    words = torch.tensor(
        [(count - 2, word, count - 1) for word in range(count)], device=DEVICE
    )  # start and end are last
    pairs = torch.eye(batch, device=DEVICE)

    def loss() -> Tensor:
        pictures, captions = pool.draw(batch)
        states = clip.states(captions)
        seen = F.normalize(clip.visual(_snapshots(pictures)).float()) * clip.logit_scale.clamp(max=4.6).exp()
        # Each word alone must match too, or a caption's colours would find its picture and no pattern be learned.
        named = torch.zeros(batch, count, device=DEVICE).scatter_(1, captions, 1)
        by_word = _mismatch(seen, clip.pooled(clip.states(words), words), named / named.sum(0).clamp(min=1))
        matching = _mismatch(seen, clip.pooled(states, captions), pairs) + 2 * by_word
        if not states.requires_grad:
            return matching
        spelling = sum(
            F.cross_entropy(head(states[:few, lag:]).flatten(0, 1), captions[:few].roll(lag, 1)[:, lag:].flatten())
            for lag, head in zip(lags, heads, strict=True)
        )
        return matching + 0.3 * spelling

    stage.fit(clip, loss, pool.refresh, 2e-3, heads=heads)


def _mismatch(seen: Tensor, said: Tensor, weights: Tensor) -> Tensor:
    """CLIP's loss in both directions, with a weight for each picture and text that belong together."""
    with torch.autocast(DEVICE.type, enabled=False):
        logits = seen @ F.normalize(said.float()).T
        return -(weights * (logits.log_softmax(0) + logits.log_softmax(1))).sum() / weights.sum() / 2


def _snapshots(pictures: Tensor) -> Tensor:
    """Cropped, blurred, dimmed and speckled a little, keeping hues and left from right."""
    count, line = len(pictures), (torch.arange(VIEW, device=DEVICE) + 0.5) / VIEW * 2 - 1
    zoom = uniform(0.72, 1.1, count).clamp(max=1)
    grid = torch.stack(torch.meshgrid(line, line, indexing="xy"), -1) * zoom
    grid = grid + (1 - zoom) * (torch.rand(count, 1, 1, 2, device=DEVICE) * 2 - 1)
    views = F.grid_sample(signed(pictures), grid, padding_mode="border", align_corners=False)
    views = views.lerp(F.avg_pool2d(views, 3, 1, 1, count_include_pad=False), uniform(-0.6, 1, count))
    views = views.lerp(views.mean(1, keepdim=True), uniform(-0.15, 0.25, count))
    views = views * uniform(0.8, 1.1, count) + uniform(-0.1, 0.1, count)
    views = views + torch.randn_like(views[:, :1]) * uniform(0, 0.3, count) ** 2
    return views.contiguous(memory_format=torch.channels_last)
