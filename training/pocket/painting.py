"""The UNet's two stages: a teacher learns to denoise, and a student to do its guided work in few steps."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from training.pocket.dataset import CONTEXT
from training.pocket.editions import EDITION
from training.pocket.fitting import DEVICE, Stage, mixed, uniform
from training.pocket.networks import LATENT, WIDTH, Clip, Schedule
from training.pocket.pool import Pool

GUIDANCE, SUBSTEPS = 2.5, 4
BACKDROP_UNTIL = 870  # guidance is milder above this timestep, which keeps backdrops varied


@dataclass(frozen=True)
class Lessons:
    pool: Pool
    clip: Clip
    empty: Tensor  # the tokens of no caption
    batch: int

    def draw(self, uncaptioned: float) -> tuple[Tensor, Tensor]:
        """Clean latents, and what the UNet is told about them."""
        latents, captions = self.pool.draw(self.batch)
        captions = torch.where(uniform(0, 1, self.batch).view(-1, 1) < uncaptioned, self.empty, captions)
        return latents.float(), self.clip.states(captions).float()


def compile_unets(batch: int, *unets: nn.Module) -> None:
    """Takes minutes. Every later call has these shapes and keeps gradients, so that nothing is compiled twice."""
    x, states = (torch.zeros(batch, *shape, device=DEVICE) for shape in (LATENT, (CONTEXT, WIDTH)))
    for unet in unets:
        unet.compile(dynamic=False)
        with mixed():
            guess = _predict(unet, x, torch.arange(batch, device=DEVICE), states)
        guess.mean().backward()


def train_teacher(stage: Stage, unet: nn.Module, lessons: Lessons) -> None:
    schedule, batch, lowest = Schedule(DEVICE), lessons.batch, EDITION.lowest_timestep

    def loss() -> Tensor:
        clean, states = lessons.draw(uncaptioned=0.1)
        quantiles = (torch.arange(batch, device=DEVICE) + torch.rand(batch, device=DEVICE)) / batch
        timesteps = (lowest + quantiles**0.9 * (1000 - lowest)).long().clamp(max=999)
        x, velocity = schedule.noised(clean, timesteps)
        return _distance(_predict(unet, x, timesteps, states), velocity, 0.02)

    stage.fit(unet, loss, lessons.pool.refresh, EDITION.rate, memory=EDITION.memory)


def train_student(stage: Stage, student: nn.Module, teacher: nn.Module, lessons: Lessons) -> None:
    """The batch is a set of the student's own paintings in progress; each of its steps imitates several guided ones."""
    schedule, batch, stride = Schedule(DEVICE), lessons.batch, 1000 // EDITION.steps
    timesteps = 999 - torch.arange(batch, device=DEVICE) % EDITION.steps * stride
    clean, states = lessons.draw(uncaptioned=0.03)
    x, silence = schedule.noised(clean, timesteps)[0], lessons.clip.states(lessons.empty).repeat(batch, 1, 1)
    line = (torch.arange(LATENT[1], device=DEVICE) + 0.5) / LATENT[1]

    def taught() -> Tensor:
        y, hop = x, stride // SUBSTEPS
        for now in (timesteps - hop * substep for substep in range(SUBSTEPS)):
            told, untold = (_predict(teacher, y, now, text).detach() for text in (states, silence))
            scale = torch.where(now > BACKDROP_UNTIL, GUIDANCE**0.5, GUIDANCE).view(-1, 1, 1, 1)
            y = schedule.step(y, untold.lerp(told, scale), now, hop)
        return schedule.velocity_to(y, x, timesteps, stride)

    def advance(velocity: Tensor) -> None:
        moved, finished = schedule.step(x, velocity, timesteps, stride), (timesteps < stride).view(-1, 1, 1)
        fresh, fresh_states = lessons.draw(uncaptioned=0.03)
        timesteps.sub_(stride).remainder_(1000)
        states.copy_(torch.where(finished, fresh_states, states))
        # Now and then a disc of another picture is pasted in, or all of it, as the app does.
        distance = torch.hypot(line - uniform(0, 1, batch), line[:, None] - uniform(0, 1, batch))
        pasted = (distance < uniform(0.4, 1.2, batch) ** 2) & (uniform(0, 1, batch) < 0.06)
        x.copy_(torch.where(pasted | finished[..., None], schedule.noised(fresh, timesteps)[0], moved))

    def loss() -> Tensor:
        target = taught()
        velocity = _predict(student, x.clone(), timesteps.clone(), states.clone())
        advance(velocity.detach().nan_to_num(0, 0, 0))
        return _distance(velocity, target, 1e-3)

    stage.fit(student, loss, lessons.pool.refresh, 3e-4, decay=0, memory=60)


def _distance(guess: Tensor, truth: Tensor, floor: float) -> Tensor:
    """Under a root for each picture, so that the grain of materials does not drown the rest."""
    return ((guess - truth).square().mean((1, 2, 3)) + floor).sqrt().mean()


def _predict(unet: nn.Module, x: Tensor, timesteps: Tensor, states: Tensor) -> Tensor:
    return unet(x.contiguous(memory_format=torch.channels_last), timesteps, states, return_dict=False)[0].float()
