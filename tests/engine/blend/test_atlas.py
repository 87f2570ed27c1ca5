import shutil

import numpy as np
import pytest
import safetensors.torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import engine
from engine.blend import building, graph
from engine.blend.atlas import SHIPPED
from engine.models.presets import locate


def textures(count):
    return [(f"texture {n}", engine.shipped_atlas().picture(10 * n)) for n in range(count)]


def test_the_shipped_atlas_is_small_and_is_searched_by_words_and_likeness(models):
    atlas = engine.shipped_atlas()
    assert len(atlas.entries) >= 300 and SHIPPED.stat().st_size < 4_000_000
    assert "red brick" in atlas.entries[atlas.search(models, "red brick")[0]].name
    assert atlas.search(models, atlas.picture(40))[0] == 40


def test_a_clip_that_differs_only_in_its_picture_tower_is_another_clip(tmp_path):
    folder = shutil.copytree(locate("package:pocket/clip"), tmp_path / "clip")
    assert engine.shipped_atlas().search(engine.load_models(clip=folder), "rock")
    weights = safetensors.torch.load((file := folder / "open_clip_model.safetensors").read_bytes())
    file.write_bytes(safetensors.torch.save(weights | {"visual.conv1.weight": -weights["visual.conv1.weight"]}))
    with pytest.raises(engine.InputError, match="made with the CLIP model"):
        engine.shipped_atlas().search(engine.load_models(clip=folder), "rock")


def test_an_atlas_is_never_used_with_another_clip(models, small_rock):
    foreign = engine.shipped_atlas().model_copy(update={"fingerprint": "0", "clip": "ViT-X"})
    for use in (
        lambda: foreign.search(models, "rock"),
        lambda: engine.Blend(models, small_rock, small_rock, method="paper", atlas=foreign),
    ):
        with pytest.raises(engine.InputError, match="ViT-X"):
            use()
    assert engine.Blend(models, small_rock, small_rock, atlas=foreign).path == []


@given(st.integers(1, 5), st.integers(8, 30))
def test_far_clusters_are_joined_into_one_graph(clusters, each):
    points = np.eye(8)[:clusters].repeat(each, 0) + 0.01 * np.random.default_rng(0).standard_normal(
        (clusters * each, 8)
    )
    edges = graph.connect(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert connected_components(coo_array((np.ones(len(edges)), edges.T), (len(points),) * 2), directed=False)[0] == 1


@given(st.integers(0, 299), st.integers(0, 299))
def test_a_path_joins_its_ends_through_distinct_nodes(source, target):
    arrays = engine.shipped_atlas().arrays
    path = graph.find_path(arrays["meanings"], arrays["points"], arrays["edges"], source, target)
    assert (path[0], path[-1]) == (source, target)
    assert len(set(path)) == len(path) == (1 if source == target else graph.ANCHORS)


def test_building_goes_on_where_it_stopped(models, tmp_path, monkeypatch):
    def interrupted():
        yield from textures(9)
        raise KeyboardInterrupt

    embedded, embed = [], building._embed
    monkeypatch.setattr(building, "BATCH", 4)
    monkeypatch.setattr(building, "_embed", lambda m, pictures, n: embedded.extend(pictures) or embed(m, pictures, n))
    with pytest.raises(KeyboardInterrupt):
        engine.build_atlas(models, interrupted(), tmp_path / "atlas.loom", 3)
    engine.build_atlas(models, textures(11), tmp_path / "atlas.loom", 3)
    assert len(embedded) == 11 and [file.name for file in tmp_path.iterdir()] == ["atlas.loom"]
    assert engine.Atlas.load(tmp_path / "atlas.loom").arrays["points"].shape == (11, 3)


def test_three_pictures_are_too_few(models, tmp_path):
    with pytest.raises(engine.InputError, match="at least 8"):
        engine.build_atlas(models, textures(3), tmp_path / "atlas.loom", 2)
