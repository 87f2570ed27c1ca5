"""The stages in order. One process trains the autoencoder and CLIP while another compiles the UNet."""

import os
import sys
from functools import cache
from pathlib import Path

import timm
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from training.pocket import networks, painting, perceiving
from training.pocket.dataset import tokens
from training.pocket.editions import Load, Syllabus
from training.pocket.fitting import DEVICE, Stage, mixed
from training.pocket.pool import Pool, Studio, signed


class Run:
    def __init__(self, folder: Path, load: Load, syllabus: Syllabus) -> None:
        self._folder, self._load = folder, load
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._studio = Studio(self._tokenizer, load.workers, load.tray, syllabus)
        self._vae, self._clip = networks.autoencoder(), networks.Clip(self._tokenizer.get_vocab_size())
        if DEVICE.type == "cuda":
            torch.cuda.set_stream(torch.cuda.Stream())  # the default stream cannot be recorded

    def train_perceivers(self, resnet: Path) -> None:
        torch.backends.cudnn.benchmark = True
        pictures = cache(lambda: Pool(self._studio, self._load.first_trays, self._load.picture_trays))
        if (stage := Stage(self._folder, "autoencoder")).seconds:
            critic = timm.create_model("resnet18").eval().requires_grad_(False)
            critic.load_state_dict(load_file(resnet), strict=False)  # its first layers are enough
            critic.to(DEVICE).to(memory_format=torch.channels_last)
            stage.load(self._vae)
            perceiving.train_autoencoder(stage, self._vae, pictures(), self._load.crops, critic)
        if (stage := Stage(self._folder, "clip")).seconds:
            stage.load(self._clip)
            if Stage(self._folder, "teacher").weights.exists():
                self._clip.hold_text()
            perceiving.train_clip(stage, self._clip, pictures(), self._load.pairs)

    def train_painter(self, after: int) -> None:
        """`after` is the process that trains the perceivers."""
        teaching, distilling = Stage(self._folder, "teacher"), Stage(self._folder, "student")
        teacher, student = networks.unet().eval(), networks.unet().eval()  # training mode only adds slow copies
        teaching.load(teacher)
        teaching.load(student)
        if DEVICE.type == "cuda":
            painting.compile_unets(self._load.paintings, teacher, student)
            print("compiled", flush=True)
        if os.waitpid(after, 0)[1]:
            sys.exit(1)
        lessons = self._lessons()
        if teaching.seconds:
            painting.train_teacher(teaching, teacher, lessons)
        if distilling.seconds:
            student.load_state_dict(teacher.state_dict())
            distilling.load(student)
            painting.train_student(distilling, student, teacher, lessons)

    def _lessons(self) -> painting.Lessons:
        Stage(self._folder, "autoencoder").load(self._vae)
        Stage(self._folder, "clip").load(self._clip.requires_grad_(False))

        @torch.no_grad()
        def encode(pictures: Tensor) -> Tensor:
            with mixed():
                return self._vae.encoder(signed(pictures)).half()

        latents = Pool(self._studio, self._load.first_trays, self._load.latent_trays, encode)
        empty = torch.tensor([tokens(self._tokenizer, "")], device=DEVICE)
        return painting.Lessons(latents, self._clip, empty, self._load.paintings)
