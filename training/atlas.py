"""Builds the shipped atlas from a folder of licensed swatches and from the pocket models' patterns and materials.

POCKET_ASSETS names the archive that training.pocket.assets makes, and POCKET_EDITION must be full.
"""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

import engine
from engine import images
from engine.blend.atlas import SHIPPED
from engine.blend.building import SIDE
from training.pocket import paint, textures

PATTERNS, MATERIALS = 190, 110
CREDIT = (
    "Materials and most swatches by Wildfire Games (wildfiregames.com), CC BY-SA 3.0; frosted glass by Peter Nerlich, "
    "CC BY-SA 4.0; galaxies by NASA; patterns rendered for Latent Loom."
)


def pictures(swatches: Path) -> Iterator[tuple[str, Image.Image]]:
    for path in images.pictures_in([swatches]):
        yield path.stem.replace("-", " "), engine.read_image(path)
    rng, seen = np.random.default_rng(0), Counter[str]()
    for render in [textures.material] * MATERIALS + [textures.pattern] * PATTERNS:
        canvas, caption = render(rng)
        name = caption.removesuffix(" texture").removesuffix(" pattern")
        seen[name] += 1
        yield name + f" {seen[name]}" * (seen[name] > 1), images.from_floats(canvas)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("swatches", type=Path)
    parser.add_argument("--out", default=os.fspath(SHIPPED))
    options = parser.parse_args()
    if paint.SIZE != SIDE:
        parser.error("set POCKET_EDITION=full")
    chosen = tqdm(list(pictures(options.swatches)))
    engine.build_atlas(engine.load_models("pocket"), chosen, options.out, 200, CREDIT, quality=72)


if __name__ == "__main__":
    main()
