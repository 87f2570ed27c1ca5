"""On ZeroGPU the GPU exists only inside a forked worker, and each visitor has two minutes of it a day.

So only the painter's and the language models' own calls go there, as data in and data out. All else stays on the CPU.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from spaces.zero import ZeroGPUException, ZeroGPUQuotaExceeded, ZeroGPUTaskException

import engine
import spaces
from engine.models.presets import endpoint

# Seconds to ask for: once for a call, and for each item of its first argument. A visitor pays for what is used.
SECONDS = {
    "stream": (6, 0.3),
    "encode": (6, 0),
    "continue_line": (10, 0),
    "chances_of_yes": (6, 0.5),
    "log_odds": (6, 0.1),
}
USUAL_WORK = 4 * 96 * 96  # steps times latent cells of the picture that those 0.3 s are for


class Elsewhere:
    """Stands for a model. What needs no GPU, such as its sizes, is still the model's own."""

    def __init__(self, model: Any, call: Any) -> None:
        self._model, self._call = model, call

    def __getattr__(self, name: str) -> Any:
        own = getattr(self._model, name)
        if name == "paint":
            return partial(type(self._model).paint, self)
        if name not in SECONDS:
            return own
        return partial(self._results if name == "stream" else self._result, name)

    def _result(self, method: str, *arguments: Any) -> Any:
        (result,) = self._results(method, *arguments)
        return result

    def _results(self, method: str, *arguments: Any) -> Iterator[Any]:
        try:
            yield from self._call(method, *arguments)
        except ZeroGPUQuotaExceeded as error:
            advice = "Your work is saved. Come back later, or sign in to Hugging Face for more."
            raise engine.ModelError(f"Your GPU time for today is used up. {advice}") from error
        except ZeroGPUTaskException as error:
            raise error.exception from error
        except ZeroGPUException as error:
            raise engine.ModelError("No GPU could be had just now. Your work is saved; try again.") from error


def move_to_workers(models: engine.Models, roles: list[str]) -> None:
    """Loads these roles now, as ZeroGPU must see all weights before the launch."""
    for role in roles:
        if role in models.sources and not endpoint(models.sources[role]):
            model = getattr(models, role)
            models.replace(role, Elsewhere(model, _on_gpu(model)))


def _on_gpu(model: Any) -> Any:
    def seconds(method: str, first: Any, *_: Any) -> int:
        once, each = SECONDS[method]
        if method == "stream":
            each *= model.call.steps * model.latent_shape[1] * model.latent_shape[2] / USUAL_WORK
        return round(once + (each and each * len(first)))

    def call(method: str, *arguments: Any) -> Iterator[Any]:
        result = getattr(model, method)(*arguments)
        yield from result if method == "stream" else [result]

    return spaces.GPU(duration=seconds)(call)
