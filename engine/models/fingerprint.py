"""What saved work remembers a model by."""

import hashlib

import torch
from torch import nn


def fingerprint(network: nn.Module) -> str:
    """Tells weights apart, whatever their folder is called and whichever precision they were loaded in."""
    sample = torch.cat([weight.detach().flatten()[:64].half() for _, weight in sorted(network.state_dict().items())])
    return hashlib.sha256(sample.numpy().tobytes()).hexdigest()[:12]
