from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageDraw

import engine
from engine import Pick, Stroke
from engine.evolve.segment import object_at
from tests.measures import distance, error, pixels

LEFT, RIGHT = (0.25, 0.65), (0.75, 0.65)


@pytest.mark.parametrize("marks", [[LEFT], [(0.5, 0.05)], [(1, 1)], [(0.1, 0.1), RIGHT]])
def test_only_what_is_marked_changes(models, first_board, marks):
    run = first_board()
    parent = run.ask(models)[3]
    run.tell([Pick(3, change=marks)])
    children, near = run.ask(models), distance(parent, *marks) < 0.1
    for child in children:
        assert error(child, parent, distance(parent, *marks) > 0.35) == 0
        assert all(error(child, parent, distance(parent, mark) < 0.1) > 10 for mark in marks)
    assert min(error(a, b, near) for a, b in combinations(children, 2)) > 3
    changes = [error(child, parent, near) for child in children]
    assert np.mean(changes[-5:]) > np.mean(changes[:5])


def test_kept_parts_stay_until_released_and_the_rest_is_new(models, first_board):
    run = first_board()
    first = run.ask(models)

    def drift(child):
        return max(error(child, first[i], distance(child, mark) < 0.06) for i, mark in ((0, LEFT), (5, RIGHT)))

    run.tell([Pick(0, keep=[LEFT]), Pick(5, keep=[RIGHT])])
    sky = np.s_[: first[0].height // 4]
    assert all(min(error(child, first[i], sky) for i in (0, 5)) > 3 for child in run.ask(models))
    for picks in ([Pick(2)], [], [Pick(1), Pick(9)], [Pick(4, change=[(0.5, 0.1)])]):
        assert max(map(drift, run.ask(models))) == 0
        run.tell(picks)
    assert max(map(drift, run.ask(models))) == 0
    run.tell([Pick(0)], release=True)
    assert np.median([drift(child) for child in run.ask(models)]) > 4
    assert not any(picture.locked for picture in run.board.pictures)


def test_a_change_mark_on_a_kept_part_changes_it(models, first_board):
    run = first_board()
    run.tell([Pick(0, keep=[LEFT])])
    parent = run.ask(models)[1]
    run.tell([Pick(1, change=[LEFT]), Pick(2)])
    assert all(error(child, parent, distance(child, LEFT) < 0.1) > 10 for child in run.ask(models))


def test_a_part_kept_from_one_picture_is_set_into_another_that_is_changed(models, first_board):
    run = first_board()
    first = run.ask(models)
    run.tell([Pick(0, keep=[LEFT]), Pick(5, change=[RIGHT])])
    for child in run.ask(models):
        assert error(child, first[0], distance(child, LEFT) < 0.06) == 0
        assert error(child, first[5], distance(child, RIGHT) < 0.1) > 10
        assert error(child, first[5], np.s_[:4, -4:]) == 0


@pytest.mark.parametrize("other", [LEFT, (0.255, 0.65), (0.3, 0.7)])
def test_parents_kept_at_one_spot_take_turns(models, first_board, other):
    run = first_board()
    first = run.ask(models)
    run.tell([Pick(0, keep=[LEFT]), Pick(5, keep=[other])])
    for number, child in enumerate(run.ask(models)):
        parent, mark = (first[5], other) if number % 2 else (first[0], LEFT)
        assert error(child, parent, distance(child, mark) < 0.06) == 0


@pytest.mark.parametrize("size", [(128, 128), (768, 512)])
def test_a_click_takes_the_whole_object_and_nothing_else(size):
    picture, shape = Image.new("RGB", size, "skyblue"), Image.new("1", size)
    ImageDraw.Draw(picture).rectangle((0, size[1] * 0.55, *size), "khaki")
    outline = np.array([(0.3, 0.75), (0.45, 0.3), (0.6, 0.75)]) * size
    for canvas, colour in ((picture, "darkred"), (shape, 1)):
        ImageDraw.Draw(canvas).polygon(outline.flatten().tolist(), colour)
    ImageDraw.Draw(picture).circle((0.45 * size[0], 0.62 * size[1]), 0.05 * size[1], "white")
    found, expected = object_at(picture, (0.45, 0.62)), np.asarray(shape)
    assert (found & expected).sum() / (found | expected).sum() > 0.8


def test_the_brush_grows_and_shrinks_a_region_and_the_children_obey(models, first_board):
    run = first_board()
    parent = run.ask(models)[0]
    corner, feet = (distance(parent, point) < 0.04 for point in ((0.9, 0.1), (0.25, 0.78)))
    plain = run.regions(Pick(0, keep=[LEFT])).keep
    assert plain[feet].any()
    assert not plain[corner].any()
    pick = Pick(0, keep=[LEFT], strokes=[Stroke("keep", [(0.7, 0.1), (0.9, 0.1)]), Stroke("erase", [(0.25, 0.78)])])
    assert not run.regions(pick).keep[feet].any()
    run.tell([pick])
    assert all(error(child, parent, corner) == 0 for child in run.ask(models))


def test_picks_steer_the_board_and_a_change_of_mind_gets_out(models, first_board):
    def warmth(picture):
        return float(np.asarray(picture).mean((0, 1)) @ [1, 0, -1])

    run = first_board(prompt="a castle")
    start = [warmth(picture) for picture in run.ask(models)]
    for sign, rounds in ((1, 2), (-1, 6)):
        for _ in range(rounds):
            run.tell([Pick(index) for index in np.argsort([sign * warmth(p) for p in run.ask(models)])[-2:]])
        assert np.median([sign * warmth(picture) for picture in run.ask(models)]) > np.quantile(
            sign * np.array(start), 0.8
        )


def test_an_edited_prompt_reaches_every_child(models, first_board):
    run = first_board(prompt="a castle")
    run.tell([Pick(0)], prompt="a mushroom")
    scores = models.clip.embed_pictures(run.ask(models)) @ models.clip.embed_texts(["a castle", "a mushroom"]).T
    assert {picture.genome.prompt for picture in run.board.pictures} == {"a mushroom"}
    assert scores.argmax(1).sum() >= 8


def test_a_picture_of_ones_own_can_be_varied_and_spliced_in(models, first_board, tmp_path):
    Image.effect_mandelbrot((600, 400), (-2, -1, 1, 1), 30).save(tmp_path / "own.jpg")
    run = engine.Evolution.from_picture(models, tmp_path / "own.jpg", "a castle")
    (own,) = run.ask(models)
    run.add_picture(models, Image.new("RGBA", (9, 9)))
    assert error(run.ask(models)[0], 255) == 0
    run.go_to(0)
    run.tell([Pick(0)])
    children = run.ask(models)
    assert len(set(pixels(children))) == 15
    assert error(children[0], own) < error(children[-1], own)

    run = first_board()
    painted = run.picture(0).key
    run.add_picture(models, tmp_path / "own.jpg")
    run.tell([Pick(0, keep=[RIGHT]), Pick(painted, keep=[LEFT])])
    assert all(error(child, own, distance(own, RIGHT) < 0.06) == 0 for child in run.ask(models))
