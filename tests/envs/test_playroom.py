"""The Playroom's rules, and the experiment on it."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from surprise_envs.playroom import ACTIONS, BALL, BELL, BLUE, EVENTS, GREY, RED, SWITCH

from surprise_wrappers.cli import main

TO_SWITCH = "eye_south eye_west hand_to_eye"
FROM_SWITCH_TO_BLUE = "eye_south eye_south eye_west eye_west hand_to_eye"
KICK_AT_BELL = "eye_to_marker eye_north marker_to_eye eye_west eye_west eye_west eye_west hand_to_eye kick"


def room(name="Playroom", seed=0, **options):
    env = gym.make(f"surprise/{name}-v0", render_mode="ansi")
    env.reset(seed=seed, options=options)
    return env


def do(env, actions):
    """The last step's results, and all the events on the way."""
    steps = [env.step(ACTIONS.index(name)) for name in actions.split()]
    return steps[-1], [event for step in steps for event in step[4]["salient_events"]]


@pytest.mark.parametrize(("name", "pays"), [("Playroom", False), ("PlayroomMonkey", True)])
def test_the_whole_way_to_the_monkeys_cry(name, pays):
    back = "eye_north eye_north eye_east eye_east hand_to_eye"
    script = f"{TO_SWITCH} flick {FROM_SWITCH_TO_BLUE} press {back} flick {KICK_AT_BELL}"
    (obs, reward, terminated, _, _), events = do(env := room(name), script)
    assert events == ["light_on", "music_on", "light_off", "bell", "monkey"]
    assert (obs[3:].tolist(), reward, terminated) == ([0, 1, 1, 1], pays, pays)
    assert do(env, "eye_north")[0][0][5:].tolist() == [0, 0]


@pytest.mark.parametrize(("light", "music"), [(False, False), (True, False), (True, True)])
def test_the_bell_alone_does_not_frighten_the_monkey(light, music):
    env = room(light=light, music=music)
    assert do(env, KICK_AT_BELL)[1] == ["bell"]
    row, column = env.unwrapped.places[BELL]
    assert max(abs(row - 1), abs(column - 4)) == 1 and env.unwrapped.places[BALL] == (1, 4)


@pytest.mark.parametrize(("light", "looks"), [(False, [GREY, GREY]), (True, [BLUE, RED])])
def test_the_blocks_look_alike_in_the_dark_but_work(light, looks):
    env = room(light=light)
    (blue, *_), started = do(env, f"{TO_SWITCH} {FROM_SWITCH_TO_BLUE} press press")
    (red, *_), stopped = do(env, "eye_east eye_east eye_east eye_east hand_to_eye press press")
    assert ([blue[0], red[0]], started, stopped) == (looks, ["music_on"], ["music_off"])


def test_an_action_is_available_only_on_its_object_and_otherwise_does_nothing():
    env, rng, seen = room().unwrapped, np.random.default_rng(0), set()
    works_on = {"flick": [SWITCH], "kick": [BALL], "press": [BLUE, RED], "push": [BLUE, RED]}
    for action in rng.integers(len(ACTIONS), size=20_000):
        name, before = ACTIONS[action], (dict(env.places), env.eye, env.hand, env.marker, env.light, env.music)
        available = name not in works_on or any(env.places[thing] == env.eye == env.hand for thing in works_on[name])
        assert env.action_masks()[action] == available
        events = env.step(action)[4]["salient_events"]
        seen.update(events)
        assert len(set(env.places.values())) == 6
        if not available:
            assert (events, before) == ((), (env.places, env.eye, env.hand, env.marker, env.light, env.music))
    assert set(EVENTS) - {"monkey"} <= seen <= set(EVENTS)


def test_the_text_shows_what_the_agent_could_see():
    assert "blue" in room(light=True).render() and "blue" not in room().render()


def test_the_experiment(tmp_path, capsys):
    assert main(["playroom", "--steps", "2e4", "--seeds", "1", "--out", str(tmp_path)]) == 0
    assert len(list(tmp_path.glob("*.png"))) == 6 and "task learned at, flat" in capsys.readouterr().out
    (seed,) = pd.read_csv(tmp_path / "seeds.csv").to_dict("records")
    assert seed["light_on first occurs"] < seed["light_on mastered at"] <= 20_000
    assert seed["light_on final success"] >= 0.8
    assert main(["playroom", "--steps", "0", "--out", str(tmp_path)]) == 2
