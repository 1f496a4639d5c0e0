"""A policy that solves each of the small tasks. Each is a generator of actions, given the unwrapped env."""

import cmath
import copy
import math
from collections import deque

import numpy as np
from surprise_envs.small.base import HEADINGS, xy
from surprise_envs.small.floor import MIDDLE


def search(env, state=lambda env: np.array(env.observe()).tobytes()):
    """The shortest way to a reward of about 1, by breadth-first search over shallow copies."""
    queue, seen = deque([(env, [])]), set()
    while queue:
        node, actions = queue.popleft()
        for action in range(env.action_space.n):
            reward, ended = (child := copy.copy(node)).move(action)
            if reward > 0.9:
                return iter([*actions, action])
            if not ended and state(child) not in seen:
                seen.add(state(child))
                queue.append((child, [*actions, action]))
    raise AssertionError("no sequence of actions earns the reward")


def search_places(env):
    return search(env, lambda env: env.place)


def moves(text):
    return lambda env: ("ENWS".index(letter) for letter in text)


def through(*points, body="place"):
    def policy(env):
        for point in points:
            while abs(way := point - getattr(env, body)) > 1e-3:
                yield xy(way / max(env.SPEED, *map(abs, xy(way))))

    return policy


def pump(env):
    """Feed the swing until it has just the energy to stand."""
    while True:
        lacking = 15 * (1 - math.cos(env.angle)) - env.speed**2 / 2
        yield [lacking * env.speed * 5]


def roll_to_target(env):
    def square(point):
        return complex(*map(math.floor, xy(point)))

    onward, queue = {square(env.target): env.target}, deque([square(env.target)])
    while queue:
        here = queue.popleft()
        for near in {here + heading for heading in HEADINGS} & env.floor.open - onward.keys():
            onward[near] = here + MIDDLE
            queue.append(near)
    while True:
        yield xy(4 * (onward[square(env.place)] - env.place) - 25 * env.velocity)


def push_puck(env):
    while True:
        behind = env.puck - 0.19 - env.hand
        yield [1 if abs(behind.imag) < 0.01 else 0, behind.imag / env.SPEED]


def press_buttons(env):
    while True:
        tip = env.ends[-1]
        miss = env.BUTTONS[env.pressed] - tip
        turns = [(1j * (tip - joint) * miss.conjugate()).real for joint in env.ends[:-1]]
        side = -1 if env.pressed == 0 else 1
        yield 30 * np.array(turns) if tip.real * side < -0.4 else [side] * env.JOINTS


def follow_path(env):
    while True:
        yield [1, (env.middle(env.x + env.SPEED) - env.y) / env.SPEED]


def thrust_forward(env):
    while True:
        yield xy(2 * env.velocity / abs(env.velocity))


def leave_rings(env):
    inner = [cmath.rect(1.5, math.pi * k / 6) for k in range(7)]
    outer = [cmath.rect(2.5, math.pi * (1 - k / 6)) for k in range(4)]
    for point in [*inner, *outer, 4j]:
        while abs(way := point - env.place) > 0.1:
            turn = cmath.phase(way / env.heading) / env.TURN
            yield [abs(turn) < 1, turn]


_corridor = through(3.5 + 0.5j, 3.5 + 2.5j, 0.5 + 2.5j, 0.5 + 4.5j, 3.5 + 4.5j)
POLICIES = {
    **dict.fromkeys(["DeepSea", "Hanoi", "Lock", "Decoy", "Lava", "Inchworm", "Jugs", "Traffic", "TollBridge"], search),
    **dict.fromkeys(["NoisyRooms", "CrowdedRooms", "RemoteControl"], search_places),
    **dict.fromkeys(["SMaze", "EntangledMaze", "PixelMaze"], _corridor),
    **dict.fromkeys(["Puck", "PixelPuck"], push_puck),
    "NoisyTV": lambda env: iter([2] * 36),
    "Stages": moves("NN" + "E" * 7 + "W" * 4 + "N" * 17 + "WW" + "SSS" + "E" * 19 + "NNNN"),
    "TwoBoxes": moves("WWSWNN" + "SEEEEE" + "NESS"),
    "SparsePendulum": pump,
    "GoalMaze": roll_to_target,
    "ArmButtons": press_buttons,
    "NarrowPath": follow_path,
    "Orbit": thrust_forward,
    "Rings": leave_rings,
    "Crane": through(0.7 + 0.8j, 0.7, 0.2 + 0.7j, -0.2 + 0.7j, -0.7, body="magnet"),
}
