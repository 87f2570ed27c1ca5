"""Each shipped model's recipe trains for a moment, and the engine loads the result."""

import gzip
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
from tokenizers import Tokenizer
from transformers import CLIPTokenizer

import engine
from engine import images
from engine.models.entailment import Entailment
from engine.models.presets import locate
from engine.residual.crystals import Crystals
from engine.residual.digits import Digits, shipped_digits
from training import crystals, digits
from training.judge import __main__ as judge
from training.pocket.dataset import tokens
from training.pocket.vocabulary import MATERIALS, SUBJECTS

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(monkeypatch):
    def recipe(module, *arguments):
        monkeypatch.setattr(sys, "argv", ["recipe", *map(str, arguments)])
        module.main()

    return recipe


@pytest.mark.parametrize(("edition", "side"), [("small", 128), ("full", 256)])
def test_the_pocket_recipe(rock, tmp_path, monkeypatch, edition, side):
    monkeypatch.setenv("POCKET_EDITION", edition)
    with zipfile.ZipFile(tmp_path / "assets.zip", "w") as assets:
        picture = images.to_webp(rock.resize((384, 384)))
        for kind, names in (("materials", MATERIALS), *(("sprites", group) for group in SUBJECTS.values())):
            for name in names:
                assets.writestr(f"{kind}/{name.split('|')[0]}/0.webp", picture)
    monkeypatch.setenv("POCKET_ASSETS", str(tmp_path / "assets.zip"))
    safetensors.torch.save_file({}, resnet := tmp_path / "resnet.safetensors")
    seconds = [f"--{stage}=0.3" for stage in ("autoencoder", "clip", "teacher", "student")]
    subprocess.check_call([sys.executable, "-m", "training.pocket", tmp_path, resnet, "--smoke", *seconds], cwd=ROOT)
    subprocess.check_call([sys.executable, "-m", "training.pocket.export", tmp_path, tmp_path / "pack"], cwd=ROOT)
    trained = engine.load_models(painter=tmp_path / "pack/painter", clip=tmp_path / "pack/clip", steps=2, device="cpu")
    pictures = engine.Evolution("a fox", population=2).ask(trained)
    assert pictures[0].size == (side, side) and trained.clip.embed_pictures(pictures).isfinite().all()


def test_training_can_go_on_with_the_shipped_tokenizer():
    folder, caption = locate("package:pocket/clip"), "a red cat, and a zeppelin"
    expected = CLIPTokenizer.from_pretrained(folder)(caption, padding="max_length").input_ids
    assert tokens(Tokenizer.from_file(f"{folder}/tokenizer.json"), caption) == expected


def test_the_digits_recipe(run, tmp_path):
    drawn = np.c_[shipped_digits().examples().reshape(20, -1) * 255, np.arange(20) % 10].repeat(5, 0)
    with gzip.open(tmp_path / "digits.csv.gz", "wt") as file:
        np.savetxt(file, drawn, "%d", ",")
    run(digits, tmp_path / "digits.csv.gz", "--out", tmp_path, "--steps", 20)
    assert Digits(tmp_path).examples().shape == (20, 28, 28)


def test_the_crystals_recipe(run, tmp_path):
    run(crystals, "--out", tmp_path, "--steps", 100)
    trained = Crystals(tmp_path)
    assert np.nanmean(np.abs(trained.predicted_gap(trained.rows) - trained.gaps)) < 0.9 * trained.gaps.mean()


def test_the_judges_recipe(run, models, tmp_path):
    run(judge, "--out", adapter := tmp_path / "adapter.safetensors", "--epochs", 1, "--share", 0.008)
    assert adapter.stat().st_size < 4_000_000
    assert all(factor.any() for factor in safetensors.torch.load_file(adapter).values())
    trained = Entailment(models.sources["judge"], str(adapter), models.hardware)
    assert trained.log_odds([("It rains.", "It is raining.")])[0] > 0
