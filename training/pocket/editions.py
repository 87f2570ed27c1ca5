"""All that differs between the two editions. POCKET_EDITION chooses one; the small one ships."""

import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Load:
    """How much is rendered, held and learned from at once."""

    workers: int
    tray: int  # pictures
    first_trays: int
    picture_trays: int
    latent_trays: int
    crops: int  # this and the next two are batches
    pairs: int
    paintings: int


@dataclass(frozen=True)
class Syllabus:
    """What is rendered."""

    mix: tuple[int, int, int, int]  # landscapes, still lifes, patterns, materials
    regular_patterns: bool = False


@dataclass(frozen=True)
class Edition:
    side: int
    channels: int
    subjects: str | None  # their usual names, if not all
    # Sprites come in few sizes, on the latent grid: a small network learns that far sooner.
    sprite_sides: tuple[int, ...]
    # Likewise, sprites stand on a coarser grid in the caption's order.
    few_layouts: bool
    scenery_side: int  # 0 for no scenery
    perceived: Syllabus  # by the autoencoder and CLIP
    painted: Syllabus
    autoencoder: dict[str, Any]
    unet: dict[str, Any]
    clip: tuple[int, int, int]  # the text tower's width and layers, and the side of its pictures
    last_beta: float
    steps: int
    guidance: float
    lowest_timestep: int  # that sampling or distilling comes near
    rate: float
    memory: int  # of the teacher's moving average, in steps
    seconds: dict[str, float]
    load: Load


SMALL = Edition(
    side=128,
    channels=12,
    subjects="cat elephant giraffe penguin duck fox frog snowman tree pine palm cactus mushroom tulip house castle car "
    "apple sailboat whale fish rocket balloon butterfly",
    sprite_sides=(56,),
    few_layouts=True,
    scenery_side=0,
    perceived=Syllabus((6, 1, 10, 3)),
    painted=Syllabus((11, 1, 6, 2), regular_patterns=True),
    autoencoder={
        "num_encoder_blocks": (0, 0, 1, 2),
        "num_decoder_blocks": (3, 2, 0, 0),
        "encoder_block_out_channels": (32,) * 4,
    },
    unet={
        "block_out_channels": (64, 128, 160),
        "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        "layers_per_block": 1,
        "attention_head_dim": (2, 4, 4),  # diffusers reads these as numbers of heads
    },
    clip=(128, 3, 96),
    last_beta=0.014,
    steps=8,
    guidance=3,
    lowest_timestep=90,
    rate=2e-3,
    memory=120,
    seconds={"autoencoder": 840, "clip": 840, "teacher": 18_000, "student": 0},
    load=Load(1, 16, first_trays=400, picture_trays=4000, latent_trays=15_000, crops=8, pairs=96, paintings=64),
)
FULL = Edition(
    side=256,
    channels=8,
    subjects=None,
    sprite_sides=(96, 120, 152),
    few_layouts=False,
    scenery_side=64,
    perceived=Syllabus((13, 1, 4, 2)),
    painted=Syllabus((13, 1, 4, 2)),
    autoencoder={"num_encoder_blocks": (0, 1, 2, 3), "num_decoder_blocks": (4, 2, 1, 0)},
    # Attention and the largest maps are what a CPU is slowest at, so the way down has little of either.
    unet={
        "block_out_channels": (48, 128, 192),
        "down_block_types": ("DownBlock2D", "DownBlock2D", "CrossAttnDownBlock2D"),
        "layers_per_block": (1, 1, 2),
        "attention_head_dim": (2, 2, 3),
    },
    clip=(192, 4, 128),
    last_beta=0.018,
    steps=5,
    guidance=0,
    lowest_timestep=30,
    rate=2e-3,
    memory=600,
    seconds={"autoencoder": 130, "clip": 70, "teacher": 950, "student": 230},
    load=Load(14, 128, first_trays=28, picture_trays=1500, latent_trays=10_000, crops=32, pairs=512, paintings=256),
)
SMOKE = Load(1, 4, first_trays=1, picture_trays=2, latent_trays=2, crops=4, pairs=4, paintings=2)
EDITION = {"small": SMALL, "full": FULL}[os.environ.get("POCKET_EDITION", "small")]
