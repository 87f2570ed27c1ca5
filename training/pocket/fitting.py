"""A training loop that runs against the clock."""

import copy
import itertools
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from training.pocket.optimiser import Optimiser

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed() -> torch.autocast:
    native = DEVICE.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(DEVICE.type, torch.bfloat16, native, cache_enabled=False)


def uniform(low: float, high: float, count: int) -> Tensor:
    """One number for each picture."""
    return torch.rand(count, 1, 1, 1, device=DEVICE) * (high - low) + low


@dataclass(frozen=True)
class Stage:
    run: Path
    name: str

    @property
    def weights(self) -> Path:
        return self.run / f"{self.name}.safetensors"

    @property
    def seconds(self) -> float:
        return json.loads((self.run / "seconds.json").read_text())[self.name]

    def load(self, network: nn.Module) -> None:
        network.to(DEVICE).to(memory_format=torch.channels_last)
        if self.weights.exists():
            network.load_state_dict(load_file(self.weights))

    def fit(
        self,
        network: nn.Module,
        loss: Callable[[], Tensor],
        refresh: Callable[[], None],
        rate: float,
        decay: float = 0.1,
        memory: int = 200,
        heads: nn.Module | None = None,
    ) -> None:
        """Leaves `network`, and the file, with the moving average of its weights. `heads` are not kept."""
        trained = nn.ModuleDict({"network": network, "heads": heads or nn.Identity()})
        optimiser, average = Optimiser(trained, decay), copy.deepcopy(network).requires_grad_(False)

        def step() -> Tensor:
            trained.zero_grad()
            with mixed():
                value = loss()
            value.backward()
            optimiser.step()
            with torch.no_grad():
                torch._foreach_lerp_([*average.parameters()], [*network.parameters()], 1 / memory)
            return value.detach()

        start, saved, seconds = time.monotonic(), 0.0, self.seconds
        advance = _recorded(step) if DEVICE.type == "cuda" else step
        for count in itertools.count(1):
            spent = time.monotonic() - start
            left = max(0, 1 - spent / seconds)
            optimiser.rate.fill_(rate * min(count / 200, 1, left / 0.7))
            value = advance()
            refresh()
            if count % 16 == 0:
                value.item()  # keeps the clock in step with the device
            if not left or spent - saved > 30:
                print(f"{self.name}, {spent:.0f} s, step {count}: loss {value.item():.4f}", flush=True)
                for kept, statistic in zip(average.buffers(), network.buffers(), strict=True):
                    kept.copy_(statistic)
                self._save(average)
                saved, seconds = spent, self.seconds
            if not left:
                break
        self.load(network)

    def _save(self, network: nn.Module) -> None:
        partial = self.weights.with_suffix(".partial")
        save_file({name: weight.half().contiguous() for name, weight in network.state_dict().items()}, partial)
        partial.replace(self.weights)


def _recorded(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """As one CUDA graph: these networks are too small to hide Python's overhead."""
    for _ in range(3):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream(), capture_error_mode="thread_local"):
        value = step()

    def replay() -> Tensor:
        graph.replay()
        return value

    return replay
