"""The model card's figures, by the stock loaders on a CPU: python -m training.pocket.measure PACK [STEPS GUIDANCE]"""

import sys
from pathlib import Path

import numpy as np
import open_clip
import torch
from diffusers import StableDiffusionPipeline
from PIL import Image
from torch import Tensor

from training.pocket.dataset import sample
from training.pocket.editions import EDITION
from training.pocket.networks import LATENT
from training.pocket.paint import Rng, pick
from training.pocket.pool import signed
from training.pocket.scenes import CAST
from training.pocket.textures import PATTERNS
from training.pocket.vocabulary import COLOURS, MATERIALS

SUBJECTS = [names.split("|")[0] for _, names in CAST]
LAND = [names.split("|")[0] for habitat, names in CAST if habitat == "land"]
TEXTURES = [names.split("|")[0] for names in (*PATTERNS, *MATERIALS)]


class Pack:
    def __init__(self, folder: Path, steps: int, guidance: float) -> None:
        self.pipeline = StableDiffusionPipeline.from_pretrained(folder / "painter")
        self.pipeline.set_progress_bar_config(disable=True)
        self.settings = {"num_inference_steps": steps, "guidance_scale": guidance, "output_type": "np"}
        self.clip, _, self.prepare = open_clip.create_model_and_transforms(f"local-dir:{folder / 'clip'}")
        self.clip.eval()
        self.tokenize = open_clip.get_tokenizer(f"local-dir:{folder / 'clip'}")

    def paint(self, prompts: list[str]) -> np.ndarray:
        noise = torch.randn(len(prompts), *LATENT)
        batches = [self.pipeline(prompts[i : i + 15], latents=noise[i : i + 15], **self.settings).images
                   for i in range(0, len(prompts), 15)]  # fmt: skip
        return (np.concatenate(batches) * 255).round().astype(np.uint8)

    def scores(self, pictures: np.ndarray, captions: list[str]) -> Tensor:
        seen = self.clip.encode_image(torch.stack([self.prepare(Image.fromarray(p)) for p in pictures]), normalize=True)
        return seen @ self.clip.encode_text(self.tokenize(captions), normalize=True).T


def hits(scores: Tensor, answers: list[int], top: int = 1) -> Tensor:
    return (scores.topk(top).indices == torch.tensor(answers)[:, None]).any(1)


def report(name: str, found: Tensor) -> None:
    print(f"{name}: {found.sum()} of {len(found)}, {found.float().mean():.1%}")


def on_rendered(pack: Pack, rng: Rng) -> None:
    pictures, captions = zip(*(sample(rng) for _ in range(1000)), strict=False)
    errors, vae = [], pack.pipeline.vae
    for batch in signed(torch.from_numpy(np.stack(pictures[:200]))).split(10):
        errors += ((vae.decode(vae.encode(batch).latents).sample.clamp(-1, 1) - batch) ** 2 / 4).mean((1, 2, 3))
    psnr = -10 * torch.stack(errors).log10()
    print(f"autoencoder PSNR: mean {psnr.mean():.1f} dB, tenth percentile {psnr.quantile(0.1):.1f} dB")
    scores = pack.scores(np.stack(pictures), list(captions))
    for top in (1, 5):
        report(f"CLIP, own caption in the top {top} of 1000", hits(scores, list(range(1000)), top))


def on_painted(pack: Pack, rng: Rng) -> None:
    names, colours = [f"a {name}" for name in SUBJECTS], list(COLOURS)
    report("subject", hits(pack.scores(pack.paint(names * 3), names), list(range(len(names))) * 3))

    subjects, answers = [pick(rng, SUBJECTS) for _ in range(120)], list(range(len(colours))) * 10
    painted = pack.paint([f"a {colours[colour]} {name}" for colour, name in zip(answers, subjects, strict=False)])
    each = [
        pack.scores(p[None], [f"a {colour} {name}" for colour in colours])
        for p, name in zip(painted, subjects, strict=False)
    ]
    report("colour", hits(torch.cat(each), answers))

    pairs = np.array([rng.choice(len(LAND), 2, replace=False) for _ in range(120)])
    scores = pack.scores(pack.paint([f"a {LAND[a]} and a {LAND[b]}" for a, b in pairs]), [f"a {name}" for name in LAND])
    report("both of two subjects", hits(scores, list(pairs[:, 0]), 2) & hits(scores, list(pairs[:, 1]), 2))

    names = [f"{name} texture" for name in TEXTURES]
    report("texture", hits(pack.scores(pack.paint(names * 3), names), list(range(len(names))) * 3))


@torch.no_grad()
def main(folder: str, steps: str | int = EDITION.steps, guidance: str | float = EDITION.guidance) -> None:
    torch.manual_seed(1)
    pack, rng = Pack(Path(folder), int(steps), float(guidance)), np.random.default_rng(1)
    on_rendered(pack, rng)
    on_painted(pack, rng)


if __name__ == "__main__":
    main(*sys.argv[1:])
