"""A ring of recent training examples on the device, kept fresh by rendering processes."""

import itertools
import mmap
import multiprocessing
import os
import time
from collections.abc import Callable

import cv2
import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from training.pocket.dataset import CONTEXT, examples
from training.pocket.editions import Syllabus
from training.pocket.fitting import DEVICE
from training.pocket.paint import SIZE


def signed(pictures: Tensor) -> Tensor:
    """Bytes (N, H, W, 3) -> floats (N, 3, H, W) in -1..1."""
    return pictures.permute(0, 3, 1, 2) / 127.5 - 1


class Studio:
    """Each worker fills two trays in turn. Unlike a DataLoader, it never keeps the device waiting."""

    def __init__(self, tokenizer: Tokenizer, workers: int, tray: int, syllabus: Syllabus) -> None:
        self._stream = examples(tokenizer, syllabus)  # starts in each worker, with a seed of its own
        self._pictures = _shared(np.uint8, 2 * workers, tray, SIZE, SIZE, 3)
        self._tokens = _shared(np.int64, 2 * workers, tray, CONTEXT)
        self._full = _shared(np.bool_, 2 * workers)
        for worker in range(workers):
            arguments = (worker, os.getpid())
            multiprocessing.get_context("fork").Process(target=self._work, args=arguments, daemon=True).start()

    def take(self) -> list[Tensor]:
        """The pictures and tokens of one tray, or nothing if none is ready."""
        if not self._full.any():
            return []
        tray = self._full.argmax()
        parts = [torch.from_numpy(part[tray]) for part in (self._pictures, self._tokens)]
        copies = [part.pin_memory() if DEVICE.type == "cuda" else part.clone() for part in parts]
        self._full[tray] = False
        return [part.to(DEVICE, non_blocking=True) for part in copies]

    def _work(self, worker: int, parent: int) -> None:
        os.nice(8)  # yields to training, but still gets a share of two cores
        cv2.setNumThreads(0)
        for tray in itertools.cycle((2 * worker, 2 * worker + 1)):
            while self._full[tray]:
                if os.getppid() != parent:
                    return
                time.sleep(0.01)
            for place in range(self._tokens.shape[1]):
                self._pictures[tray, place], self._tokens[tray, place] = next(self._stream)
            self._full[tray] = True


class Pool:
    """Holds `convert(pictures)` and their captions' tokens."""

    def __init__(
        self, studio: Studio, first: int, trays: int, convert: Callable[[Tensor], Tensor] = torch.clone
    ) -> None:
        self._studio, self._convert, self._added = studio, convert, 0
        while not (tray := studio.take()):
            time.sleep(0.05)
        items, tokens = convert(tray[0]), tray[1]
        self._items, self._tokens = (part.new_empty(trays * len(part), *part.shape[1:]) for part in (items, tokens))
        self._filled = tokens.new_zeros(())
        self._add(items, tokens)
        while self._added < first * len(items):
            time.sleep(0.01)
            self.refresh()

    def refresh(self) -> None:
        if tray := self._studio.take():
            self._add(self._convert(tray[0]), tray[1])

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        rows = torch.randint(2**31 - 1, (count,), device=DEVICE) % self._filled
        return self._items[rows], self._tokens[rows]

    def _add(self, items: Tensor, tokens: Tensor) -> None:
        start = self._added % len(self._items)
        self._items[start : start + len(items)], self._tokens[start : start + len(items)] = items, tokens
        self._added += len(items)
        self._filled.fill_(min(self._added, len(self._items)))


def _shared(dtype: type, *shape: int) -> np.ndarray:
    """Zeros that forked processes can write to."""
    return np.frombuffer(mmap.mmap(-1, int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)
