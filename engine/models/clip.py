"""Pictures and text as unit vectors in one space, by open_clip."""

import re
from collections.abc import Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import open_clip
import torch
from PIL import Image
from torch import Tensor

from engine.models.fingerprint import fingerprint
from engine.models.hardware import Hardware
from engine.models.presets import locate, public_name
from engine.models.vocabulary import Vocabulary

_SOFT_PROMPTS: ContextVar[Tensor | None] = ContextVar("soft prompts", default=None)


class Clip:
    def __init__(self, source: str, hardware: Hardware, vocabulary: Vocabulary | None = None) -> None:
        name, weights = _open_clip_name(locate(source))
        model, _, self._prepare = open_clip.create_model_and_transforms(name, weights, require_pretrained=True)
        self.fingerprint = fingerprint(model)
        self._model, self._device = model.eval().requires_grad_(False).to(hardware.device), hardware.device
        self._tokenize = open_clip.get_tokenizer(name)
        embedding = getattr(model, "text", model).token_embedding
        embedding.register_forward_hook(_insert_soft_prompts)
        self.name, self.tokens = public_name(source), embedding.weight  # (V, width)
        tokenizer: Any = self._tokenize
        numbers = tokenizer.tokenizer.get_vocab() if hasattr(tokenizer, "tokenizer") else tokenizer.encoder
        self._words = {number: word[:-4] for word, number in numbers.items() if re.fullmatch("[a-z]{3,}</w>", word)}
        # What prompts are recovered from: pieces of words would not read back, and the painter must know them.
        usable = [number for number, word in self._words.items() if not (vocabulary and vocabulary.unknown(word))]
        self.word_ids = torch.tensor(sorted(usable), device=self._device)

    def embed_pictures(self, pictures: Sequence[Image.Image]) -> Tensor:
        """-> (N, D)"""
        batches = torch.stack([self._prepare(picture) for picture in pictures]).split(16)
        return torch.cat([self._model.encode_image(batch.to(self._device), normalize=True).cpu() for batch in batches])

    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        """-> (N, D)"""
        return self._model.encode_text(self._tokenize(list(texts)).to(self._device), normalize=True).cpu()

    def embed_soft_prompts(self, prompts: Tensor) -> Tensor:
        """(N, T, width), any vectors in place of tokens' -> (N, D), with gradients, on the device of `tokens`."""
        frame = self._tokenize(["a " * prompts.shape[1]]).to(self._device).expand(len(prompts), -1)
        held = _SOFT_PROMPTS.set(prompts)
        try:
            return self._model.encode_text(frame, normalize=True)
        finally:
            _SOFT_PROMPTS.reset(held)

    def words(self, tokens: Sequence[int]) -> str:
        return " ".join(self._words[token] for token in tokens)


def _insert_soft_prompts(_: object, __: object, embedded: Tensor) -> Tensor:
    prompts = _SOFT_PROMPTS.get()
    return (
        embedded if prompts is None else torch.cat([embedded[:, :1], prompts, embedded[:, 1 + prompts.shape[1] :]], 1)
    )


def _open_clip_name(source: str) -> tuple[str, str | None]:
    if Path(source).is_dir():
        return f"local-dir:{source}", None
    architecture, colon, weights = source.partition(":")
    return (architecture, weights) if colon else (f"hf-hub:{source}", None)
