import numpy as np
import pytest
import torch
from PIL import Image

import engine
from benchmarks.blend_measures import broken, measure
from benchmarks.texture_measures import grey, seam
from engine.blend import prompts
from tests.measures import pixels


@pytest.fixture(scope="module")
def ends():
    return [engine.shipped_atlas().picture(index) for index in (2, 14)]


@pytest.fixture(scope="module")
def small(ends):
    return [end.reduce(3) for end in ends]


def test_a_blend_keeps_every_limit_that_a_cross_fade_breaks(models, ends):
    frames = engine.blend(models, *ends)
    assert pixels(frames[::8]) == pixels(ends)
    assert broken(measure(models, *ends, frames)) == []
    assert "overlay" in broken(measure(models, *ends, [Image.blend(*ends, n / 8) for n in range(9)]))


def test_a_seed_repeats_and_another_differs(models, small):
    first, again, other = (pixels(engine.blend(models, *small, 3, seed)) for seed in (0, 0, 1))
    assert first == again and first[1] != other[1]


def test_colour_and_structure_move_separately(models, small):
    def likeness(picture):
        colour = np.abs(np.mean(picture, (0, 1)) - np.mean(small[1], (0, 1))).max()
        return colour < 6, np.corrcoef(grey(picture).ravel(), grey(small[1]).ravel())[0, 1] > 0.8

    assert likeness(engine.blend(models, *small, 2, colour=0)[1]) == (False, True)
    assert likeness(engine.blend(models, *small, 2, structure=0)[1]) == (True, False)


def test_tileable_frames_have_no_seam(models, small):
    assert seam(engine.blend(models, *small, 4, tileable=True)) < 1.3 < seam(small)


def test_odd_pairs_give_sensible_frames(models, small):
    assert set(pixels(engine.blend(models, small[0], small[0], 3))) == set(pixels(small[:1]))
    middle = engine.blend(models, Image.new("RGB", (40, 9), "red"), Image.new("RGB", (5, 70), "blue"), 3)[1]
    assert middle.size == (40, 9) and np.abs(np.asarray(middle) - [127.5, 0, 127.5]).max() < 2
    assert engine.blend(models, small[0].resize((3000, 150)), small[1], 2)[1].size == (1024, 51)


@pytest.mark.parametrize("method", ["paper", "linear"])
def test_the_painted_methods_go_from_one_recovered_prompt_to_the_other(models, small, method, monkeypatch):
    monkeypatch.setattr(prompts, "ITERATIONS", 30)
    blend = engine.Blend(models, *small, 5, method=method)
    assert blend.frame_prompts[::4] == blend.end_prompts and len(set(blend.frame_prompts)) >= 3
    assert [frame.size for frame in blend.frames()] == [small[0].size] * 5


@pytest.mark.parametrize("project", [prompts.soft_centroids, prompts.nearest_tokens])
def test_a_recovered_prompt_reads_back_as_its_picture(models, ends, project):
    looks = models.clip.embed_pictures(ends)
    scores = (
        models.clip.embed_texts(
            [models.clip.words(ids) for ids in prompts.recover(models.clip, looks, 40, project).tolist()]
        )
        @ looks.T
    )
    assert scores.diagonal().min() > max(scores[0, 1], scores[1, 0])
    single_words = models.clip.embed_texts([models.clip.words([word]) for word in models.clip.word_ids.tolist()])
    assert (scores.diagonal() > (single_words @ looks.T).amax(0)).all()


def test_soft_centroids_equal_the_thesis_equations_written_out(monkeypatch):
    monkeypatch.setattr(prompts, "ALPHA", 0.2)
    vectors, tokens = torch.randn(35, 6, generator=torch.Generator().manual_seed(0)).double().split([5, 30])
    centroids, tau = tokens, prompts.TAU * tokens.square().sum(1).mean().sqrt()
    for _ in range(prompts.ADJUSTMENTS):
        claims = (-torch.cdist(vectors, centroids) / tau).softmax(1)
        centroids = centroids.lerp(claims.T @ vectors / claims.sum(0)[:, None], 0.2)
    nearest = torch.cdist(vectors, centroids).argmin(1)
    ids, projected = prompts.soft_centroids(vectors[None], tokens)
    assert ids[0].equal(nearest) and torch.allclose(projected[0], centroids[nearest], atol=1e-4)
