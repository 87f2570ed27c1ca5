import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import diffusers
import numpy as np
import pytest
import torch

import engine
from engine.models import painter as painter_module
from engine.models.genome import Genome, Progress
from engine.models.presets import call_settings, locate
from tests.measures import distance, error, pixels
from tests.tiny_pipelines import FAMILIES

PROMPT = "a castle at night"


def genomes(painter, count, prompt=PROMPT):
    noise = torch.randn(count, *painter.noise_shape, generator=torch.Generator().manual_seed(0))
    return [Genome(prompt, row) for row in noise]


def paint(painter, some):
    return [painting.image for painting in painter.paint(some)]


def load(folder, family, **options):
    return engine.load_models(painter=folder(family), device="cpu", steps=1 if family == "sdxs" else 3, **options)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_paints_what_its_stock_pipeline_paints(painter_folder, family):
    painter = load(painter_folder, family, full_precision=True).painter
    stock, generator = diffusers.DiffusionPipeline.from_pretrained(painter_folder(family)), torch.Generator()
    generator.manual_seed(3)
    draws = [torch.randn(1, *painter.latent_shape, generator=generator)[0] for _ in range(4)]
    call = {"num_inference_steps": painter.call.steps, "guidance_scale": painter.call.guidance}
    size = dict(zip(("width", "height"), painter.size, strict=True))
    (expected,) = stock(PROMPT, generator=generator.manual_seed(3), **call, **size).images
    ours, _ = paint(painter, [Genome(PROMPT, torch.cat(draws)[: painter.noise_shape[0]]), *genomes(painter, 1)])
    assert np.asarray(expected).std() > 1
    assert error(ours, expected) < 0.05


def test_an_old_scheduler_config_is_repaired_as_the_stock_pipeline_repairs_it(painter_folder, tmp_path):
    old = shutil.copytree(painter_folder("wide"), tmp_path / "old")
    config = json.loads((old / "scheduler/scheduler_config.json").read_text())
    del config["clip_sample"], config["steps_offset"]
    (old / "scheduler/scheduler_config.json").write_text(json.dumps(config))
    painters = [engine.load_models(painter=folder, steps=3).painter for folder in (old, painter_folder("wide"))]
    assert error(*(paint(painter, genomes(painter, 1))[0] for painter in painters)) == 0


def test_the_shortcuts_leave_pocket_pictures_looking_the_same(models):
    some, call = genomes(models.painter, 6), models.painter.call
    stock = diffusers.DiffusionPipeline.from_pretrained(locate("package:pocket/painter"))
    latents = torch.stack([genome.noise for genome in some])
    expected = stock([PROMPT] * 6, latents=latents, num_inference_steps=call.steps, guidance_scale=call.guidance).images
    squared = np.square(np.stack(expected).astype(float) - np.stack(paint(models.painter, some))).mean()
    assert 10 * np.log10(255**2 / squared) > 30


def test_the_pocket_decoder_gives_the_stock_colours():
    painter = engine.load_models("pocket", full_precision=True).painter
    (painting,) = painter.paint(genomes(painter, 1))
    stock = diffusers.DiffusionPipeline.from_pretrained(locate("package:pocket/painter"))
    (expected,) = stock.image_processor.postprocess(stock.vae.decode(painting.latent[None]).sample.detach())
    assert error(painting.image, expected) < 0.05


@pytest.mark.parametrize("family", ["pocket", "lcm", "ancestral", "xl"])
def test_a_picture_depends_on_its_genome_alone(models, painter_folder, family):
    painter = (models if family == "pocket" else load(painter_folder, family)).painter
    some = genomes(painter, 7)
    together = paint(painter, some)
    torch.manual_seed(99)
    with ThreadPoolExecutor(2) as threads:
        backwards, (alone,) = threads.map(lambda batch: paint(painter, batch), [some[::-1], some[3:4]])
    assert max(error(a, b) for a, b in zip([*together, together[3]], [*backwards[::-1], alone], strict=True)) < 0.1
    assert pixels(paint(painter, some)) == pixels(together)
    assert error(together[0], together[1]) > 1


@pytest.mark.parametrize("family", FAMILIES)
def test_marks_hold_with_every_family(painter_folder, family):
    models = load(painter_folder, family)
    run = engine.Evolution(PROMPT, population=4)
    first = run.ask(models)
    run.tell([engine.Pick(0, change=[(0.2, 0.2)])])
    for child in run.ask(models):
        assert error(child, first[0], distance(child, (0.2, 0.2)) > 0.35) == 0
        assert error(child, first[0], distance(child, (0.2, 0.2)) < 0.1) > 0
    run.undo()
    run.tell([engine.Pick(1, keep=[(0.2, 0.5)]), engine.Pick(2, keep=[(0.8, 0.5)])])
    run.ask(models)
    run.tell([engine.Pick(0)])
    for child in run.ask(models):
        assert error(child, first[1], distance(child, (0.2, 0.5)) < 0.06) == 0
        assert error(child, first[2], distance(child, (0.8, 0.5)) < 0.06) == 0
    run.add_picture(models, first[3])
    assert pixels(run.ask(models)) == pixels(first[3:])


def test_a_flagged_picture_is_withheld_even_from_previews_and_files(painter_folder):
    models = load(painter_folder, "strict", previews=painter_folder("sdxs") + "/vae")
    run = engine.Evolution(PROMPT, population=2)
    assert not any(progress.previews for progress in run.paint(models))
    assert [picture.info for picture in run.ask(models)] == [{"withheld": True}] * 2
    assert not run.picture(0).latent.any()
    with pytest.raises(engine.InputError, match="withheld"):
        run.tell([engine.Pick(0)])


def test_previews_come_before_the_pictures(painter_folder):
    painter = load(painter_folder, "lcm", previews=painter_folder("sdxs") + "/vae").painter
    first = next(painter.stream(genomes(painter, 2)))
    assert isinstance(first, Progress)
    assert set(first.previews) == {0, 1}


def test_a_result_that_is_not_finite_is_an_error(models):
    with pytest.raises(engine.ModelError, match="not finite"):
        models.painter.paint([Genome(PROMPT, torch.full(models.painter.noise_shape, torch.nan))])


def test_running_out_of_memory_shrinks_the_batch(painter_folder, monkeypatch):
    painter, predict = load(painter_folder, "sd2", full_precision=True).painter, painter_module.predict
    expected, room = paint(painter, genomes(painter, 5)), 2

    def cramped(unet, conditioning, x, *rest):
        if len(x) > room:
            raise torch.OutOfMemoryError
        return predict(unet, conditioning, x, *rest)

    monkeypatch.setattr(painter_module, "predict", cramped)
    assert all(error(a, b) < 0.1 for a, b in zip(paint(painter, genomes(painter, 5)), expected, strict=True))
    room = 0
    with pytest.raises(engine.ModelError, match="memory"):
        paint(painter, genomes(painter, 5))


@pytest.mark.parametrize(
    ("name", "steps"),
    [("SimianLuo/LCM_Dreamshaper_v7", 4), ("IDKiro/sdxs-512-dreamshaper", 1), ("stabilityai/sd-turbo", 4)],
)
def test_well_known_painters_get_their_own_settings(name, steps):
    assert call_settings(name).steps == steps


def test_settings_come_from_a_painters_name_and_not_from_the_folders_above_it(painter_folder, tmp_path):
    (tmp_path / "turbo-lcm-tests").mkdir()
    (tmp_path / "turbo-lcm-tests/mine").symlink_to(painter_folder("sd2"))
    models = engine.load_models(painter=str(tmp_path / "turbo-lcm-tests/mine"), device="cpu")
    assert (models.painter.call.steps, models.painter.call.guidance, models.vocabulary) == (25, 7.5, None)


def test_a_missing_painter_is_named_and_never_replaced(tmp_path):
    (tmp_path / "nothing").mkdir()
    with pytest.raises(engine.ModelError, match="painter nothing could not be loaded"):
        engine.Evolution(PROMPT).ask(engine.load_models("pocket", painter=str(tmp_path / "nothing")))


@pytest.mark.parametrize("options", [{"preset": "huge"}, {"device": "tpu"}, {"device": "cuda:99"}, {"steps": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(engine.InputError):
        engine.load_models(**options)


def test_prompts_are_checked_for_unknown_and_cut_words(models):
    assert models.vocabulary.unknown("A Kitten, and a zeppelin at dusk, zeppelin") == ["zeppelin"]
    assert not any(models.vocabulary.unknown(example) for example in models.vocabulary.examples)
    assert models.painter.prompts.cut_off("fox " * 30) == ""
    assert models.painter.prompts.cut_off("fox " * 30 + "at night") == "at night"


def test_clip_tells_subjects_apart(models):
    prompts = ["a castle", "a sailboat"]
    pictures = [paint(models.painter, genomes(models.painter, 1, prompt))[0] for prompt in prompts]
    assert (models.clip.embed_pictures(pictures) @ models.clip.embed_texts(prompts).T).argmax(1).tolist() == [0, 1]
