"""Trains the pocket models, under Linux. Running again goes on from the weights in RUN.

POCKET_ASSETS names the archive that training.pocket.assets makes. A stage that is given 0 seconds stays as it is.
The seconds can be changed in RUN/seconds.json while it runs. POCKET_EDITION=full needs a GPU.
"""

import argparse
import json
import os
from pathlib import Path

from training.pocket.dataset import fit_tokenizer
from training.pocket.editions import EDITION, SMOKE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("resnet", type=Path, help="the safetensors of timm/resnet18.a1_in1k, for the perceptual loss")
    for name, seconds in EDITION.seconds.items():
        parser.add_argument(f"--{name}", type=float, default=seconds, metavar="SECONDS")
    parser.add_argument("--smoke", action="store_true", help="tiny pools and batches")
    options = parser.parse_args()
    options.run.mkdir(parents=True, exist_ok=True)
    (options.run / "seconds.json").write_text(json.dumps({name: getattr(options, name) for name in EDITION.seconds}))
    if not (path := options.run / "tokenizer.json").exists():
        fit_tokenizer(100 if options.smoke else 12_000).save(str(path))

    child = os.fork()  # before anything imports PyTorch, as CUDA does not survive a fork
    from training.pocket.run import Run

    run = Run(options.run, SMOKE if options.smoke else EDITION.load, EDITION.painted if child else EDITION.perceived)
    if child:
        run.train_painter(after=child)
    else:
        run.train_perceivers(options.resnet)


if __name__ == "__main__":
    main()
