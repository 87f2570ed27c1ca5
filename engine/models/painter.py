"""Paints genomes with any Stable Diffusion 1.x, 2.x or XL pipeline."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from engine import images
from engine.errors import ModelError
from engine.models.autoencoder import Autoencoder
from engine.models.denoiser import predict
from engine.models.fingerprint import fingerprint
from engine.models.genome import Genome, Painting, Progress
from engine.models.hardware import Hardware
from engine.models.layers import SharedTextAttention, accelerate
from engine.models.prompts import PromptEncoder
from engine.models.sampling import Call, count_draws, denoise, own_scheduler


class Painter:
    """Holds no visitor's state, so threads may share it."""

    def __init__(self, name: str, pipeline: Any, call: Call, hardware: Hardware, previews: Any = None) -> None:
        config = pipeline.unet.config
        height, width = np.broadcast_to(config.sample_size, 2).tolist()
        self.name, self.call = name, call
        self.latent_shape = (config.in_channels, height, width)
        self.noise_shape = (count_draws(pipeline.scheduler, call.steps) * config.in_channels, height, width)
        self.size = (width * pipeline.vae_scale_factor, height * pipeline.vae_scale_factor)
        self.text_width: int = pipeline.text_encoder.config.hidden_size
        self.fingerprint = fingerprint(pipeline.unet)
        self.batch = max(1, hardware.cells // (height * width))

        self._pipeline, self._hardware = pipeline, hardware
        self._unet = pipeline.unet
        accelerate(self._unet, hardware.device, hardware.dtype)
        self._unet.set_attn_processor(SharedTextAttention())
        self._vae = Autoencoder(pipeline.vae, hardware)
        self._previews = Autoencoder(previews, hardware) if previews else None
        self.prompts = PromptEncoder(pipeline.to(hardware.device), hardware, call.guidance, self.size)

    def encode(self, image: Image.Image) -> Tensor:
        """The latent (C, H, W) of a picture of the painter's size."""
        return self._vae.encode(image)

    def paint(self, genomes: Sequence[Genome]) -> list[Painting]:
        return [event for event in self.stream(genomes) if isinstance(event, Painting)]

    def stream(self, genomes: Sequence[Genome]) -> Iterator[Painting | Progress]:
        """Paintings in order, with progress after every step. Closing the iterator stops the work."""
        done, room = 0, self.batch
        while done < len(genomes):
            _, alike = next(groupby(genomes[done : done + room], lambda genome: (genome.prompt, genome.towards)))
            batch = list(alike)
            try:
                for event in self._paint_batch(batch, done):
                    yield event
                    done += isinstance(event, Painting)
            except RuntimeError as error:
                if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):  # MPS's
                    raise
                if len(batch) == 1:
                    raise ModelError(f"{self.name} does not fit this device's memory, even for one picture.") from error
                room = len(batch) // 2

    def _paint_batch(self, genomes: Sequence[Genome], first: int) -> Iterator[Painting | Progress]:
        conditioning = self.prompts(genomes[0].prompt, genomes[0].towards)
        scheduler = own_scheduler(self._pipeline.scheduler, self.call.steps)
        guided = partial(predict, self._unet, conditioning)
        steps = len(scheduler.timesteps)
        guesses = denoise(guided, scheduler, genomes, self.latent_shape[0], self.call)
        for step, latents in enumerate(guesses, 1):
            previews = {}
            if self._previews and step == max(1, steps // 4):
                shown = self._finish(self._previews.decode(latents), genomes)
                previews = {first + index: image for index, image in enumerate(shown) if image}
            yield Progress(first + len(genomes) * step / (steps + 1), previews)
        for index, image in enumerate(self._finish(self._vae.decode(latents), genomes)):
            yield Painting(first + index, image, latents[index].clone(memory_format=torch.contiguous_format))

    def _finish(self, decoded: list[Image.Image], genomes: Sequence[Genome]) -> list[Image.Image | None]:
        """Lay on the overlays, then withhold what the safety checker flags."""
        for image, genome in zip(decoded, genomes, strict=True):
            if genome.overlay:
                overlay = images.from_png(genome.overlay)
                image.paste(overlay, mask=overlay)
        checker = getattr(self._pipeline, "safety_checker", None)
        if checker is None:
            return list(decoded)
        _, flags = self._pipeline.run_safety_checker(np.array(decoded) / 255, self._hardware.device, checker.dtype)
        return [None if flagged else image for image, flagged in zip(decoded, flags, strict=True)]
