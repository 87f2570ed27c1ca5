import io
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import engine
from engine import Pick
from tests.measures import error, pixels

METHODS = ("loom", "paper")
spots = st.lists(st.sampled_from([(0, 0), (1, 1), (0, 1), (0.5, 0.5), (0.52, 0.5), (0.3, 0.7)]), max_size=2)
pick_lists = st.lists(st.builds(Pick, st.integers(0, 3), spots, spots), max_size=4)


@pytest.fixture
def painted(models, monkeypatch):
    """The genomes that reach the painter."""
    genomes, stream = [], models.painter.stream
    monkeypatch.setattr(models.painter, "stream", lambda some: genomes.extend(some) or stream(some))
    return genomes


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=12)
@given(rounds=st.lists(pick_lists, min_size=2, max_size=2))
def test_every_combination_of_picks_and_marks_gives_a_full_board(models, method, rounds):
    run = engine.Evolution("a castle", method=method, population=4)
    run.ask(models)
    for picks in rounds:
        run.tell(picks)
        assert [(p.mode, p.size) for p in run.ask(models)] == [("RGB", models.painter.size)] * 4
        assert all(np.asarray(picture).std() > 5 for picture in run.ask(models))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("population", [1, 2, 3, 15])
def test_picking_everything_or_one_works_at_any_population(models, method, population):
    run = engine.Evolution("a castle", method=method, population=population)
    for count in (population, 1, 1):
        run.ask(models)
        run.tell([Pick(index) for index in range(count)])
    assert len(set(pixels(run.ask(models)))) == population


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_decides_a_run_even_across_pickling(models, method):
    def play(seed, carry=lambda run: run):
        run = engine.Evolution("a fox", seed, method, population=4)
        run.ask(models)
        run.tell([Pick(1), Pick(2)])
        return pixels(carry(run).ask(models))

    assert play(5) == play(5, lambda run: pickle.loads(pickle.dumps(run))) != play(6)


def test_known_pictures_are_not_painted_again(models, first_board, painted):
    run = first_board()
    painted.clear()
    first = run.ask(models)
    run.tell([Pick(3)])
    assert pixels(run.ask(models)[:1]) == pixels(first[3:4])
    run.undo()
    assert pixels(run.ask(models)) == pixels(first)
    assert len(painted) == 14


def test_painting_ahead_is_used_only_for_the_same_choice(models, first_board, painted):
    plain, run = first_board(), first_board()
    plain.tell([Pick(3)])
    expected = pixels(plain.ask(models))
    list(run.paint_ahead(models, [Pick(3)]))
    assert len(run.generations) == 1
    painted.clear()
    run.tell([Pick(3)])
    assert (pixels(run.ask(models)), painted) == (expected, [])
    list(run.paint_ahead(models, [Pick(1)]))
    run.tell([Pick(2)])
    assert not run.board.pictures


def test_a_stopped_board_keeps_what_it_has_and_can_be_finished(models, first_board, painted):
    expected, run = first_board().ask(models), engine.Evolution("a penguin and a snowman", seed=1)
    for _ in run.paint(models):
        if len(run.board.pictures) == 4:
            break
    painted.clear()
    assert max(error(a, b) for a, b in zip(run.ask(models), expected, strict=True)) < 0.1
    assert len(painted) == 11


def test_history_is_a_tree_with_undo_redo_and_lineage(models, first_board):
    run = first_board()
    keys = [picture.key for picture in run.board.pictures]
    run.tell([Pick(1), Pick(2)])
    run.ask(models)
    middle = run.picture(3).key
    run.tell([Pick(3)])
    run.ask(models)
    assert [[p.key for p in row] for row in run.lineage(1)] == [[middle], keys[1:3]]
    run.go_to(0)
    run.tell([Pick(7)])
    assert [generation.wish.parent for generation in run.generations] == [None, 0, 1, 0]
    assert [past.picked for past in run.rounds_up_to(run.board)] == [[run.pictures[keys[7]]]]
    run.go_to(2)
    places = [step() or run.current for step in (run.undo, run.undo, run.undo, run.redo, run.redo, run.redo)]
    assert places == [1, 0, 0, 1, 2, 2]


@pytest.mark.parametrize("method", METHODS)
def test_a_shift_moves_the_picture(models, first_board, method):
    run = first_board(method, "a castle")
    moved = 0
    for index, before in enumerate(map(np.asarray, run.ask(models)[:5])):
        run.go_to(0)
        after, by = np.asarray(run.shift(models, index, right=0.125)), len(before) // 8
        moved += error(after[:, 2 * by :], before[:, by:-by]) < 0.7 * error(after[:, 2 * by :], before[:, 2 * by :])
    assert moved >= {"loom": 5, "paper": 2}[method]  # rolled noise alone moves about half of all pictures


def test_a_morph_runs_from_the_picture_to_the_other_prompt(models, first_board):
    run = first_board(prompt="a castle")
    frames = list(run.morph(models, 0, "a cactus", frames=5))
    assert pixels(frames[:1]) == pixels(run.ask(models)[:1])
    scores = models.clip.embed_pictures(frames[::4]) @ models.clip.embed_texts(["a castle", "a cactus"]).T
    assert scores.argmax(1).tolist() == [0, 1]
    assert Image.open(io.BytesIO(engine.to_animation(frames))).n_frames == 8


@pytest.mark.parametrize(
    "mistake",
    [
        lambda run: engine.Evolution("  "),
        lambda run: engine.Evolution("x" * 2001),
        lambda run: engine.Evolution("a fox", population=65),
        lambda run: engine.Evolution("a fox", seed=1.5),
        lambda run: engine.Evolution("a fox", method="best"),
        lambda run: engine.Evolution("a fox").tell([Pick(0)]),
        lambda run: engine.Evolution("a fox").tell([]),
        lambda run: run.tell([Pick(15)]),
        lambda run: run.tell([Pick(-1)]),
        lambda run: run.tell([3]),
        lambda run: run.tell(Pick(3)),
        lambda run: run.tell([Pick(0, keep=[(1.2, 0)])]),
        lambda run: run.tell([Pick(0, keep=[(float("nan"), 0)])]),
        lambda run: run.tell([Pick(0, change=(0.5, 0.5))]),
        lambda run: run.tell([Pick(0)], prompt=""),
        lambda run: run.tell([Pick.from_json({"picture": 1})]),
        lambda run: run.tell([Pick(0, strokes=[{}])]),
        lambda run: run.go_to(4),
    ],
)
def test_mistakes_get_a_message_and_lose_nothing(first_board, mistake):
    run = first_board()
    with pytest.raises(engine.InputError):
        mistake(run)
    assert (len(run.generations), run.board.finished) == (1, True)
