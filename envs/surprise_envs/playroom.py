"""Can the agent build hard skills out of easy ones? After Singh, Barto and Chentanez 2004."""

from typing import Any

import gymnasium as gym
import numpy as np

from surprise_envs.actions import checked_index
from surprise_envs.playroom_views import as_text, draw

SIZE = 5
NOTHING, BALL, MONKEY, BELL, SWITCH, BLUE, RED, GREY = range(8)
THINGS = "nothing", "ball", "monkey", "bell", "switch", "blue", "red", "grey"
START = {BALL: (1, 0), MONKEY: (1, 2), BELL: (1, 4), SWITCH: (2, 2), BLUE: (4, 0), RED: (4, 4)}
EVENTS = "light_on", "light_off", "music_on", "music_off", "bell", "monkey"
ACTIONS = (
    *("eye_north", "eye_south", "eye_east", "eye_west", "eye_to_hand", "eye_to_marker", "eye_to_random_object"),
    *("hand_to_eye", "marker_to_eye", "flick", "kick", "press", "push"),
)

Cell = tuple[int, int]  # row, column

_MOVES = {"eye_north": (-1, 0), "eye_south": (1, 0), "eye_east": (0, 1), "eye_west": (0, -1)}
_WORKS_ON = {"flick": {SWITCH}, "kick": {BALL}, "press": {BLUE, RED}, "push": {BLUE, RED}}
_MASKS = [np.array([thing in _WORKS_ON.get(name, [thing]) for name in ACTIONS]) for thing in range(GREY)]
_LOOKS = {True: range(GREY), False: [*range(BLUE), GREY, GREY]}  # by whether the light is on
_CELLS = [(row, column) for row in range(SIZE) for column in range(SIZE)]
_AROUND = {a: [b for b in _CELLS if max(abs(a[0] - b[0]), abs(a[1] - b[1])) == 1] for a in _CELLS}


class PlayroomEnv(gym.Env):
    """Play with a light, music, a ball and a bell. Pays nothing, and names what happens in info["salient_events"]."""

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    pays_for_cry = False

    def __init__(self, render_mode: str | None = None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be 'ansi', 'rgb_array' or None, got {render_mode!r}.")
        self.render_mode = render_mode
        self.observation_space = gym.spaces.MultiDiscrete([len(THINGS)] * 3 + [2] * 4)
        self.action_space = gym.spaces.Discrete(len(ACTIONS))
        self._lay_out()

    def _lay_out(self, light: bool = False, music: bool = False) -> None:
        self.places = dict(START)
        self.grid = dict.fromkeys(_CELLS, NOTHING) | {cell: thing for thing, cell in START.items()}
        self.hand, self.eye, self.marker = (0, 3), (1, 3), (2, 4)
        self.light, self.music = bool(light), bool(music)
        self.events: tuple[str, ...] = ()

    def _observe(self) -> np.ndarray:
        looks, grid, events = _LOOKS[self.light], self.grid, self.events
        under = looks[grid[self.eye]], looks[grid[self.hand]], looks[grid[self.marker]]
        return np.array([*under, self.light, self.music, "bell" in events, "monkey" in events], np.int64)

    def _held(self) -> int:
        return self.grid[self.eye] if self.eye == self.hand else NOTHING

    def action_masks(self) -> np.ndarray:
        """Which actions are available, as MaskablePPO wants it."""
        return _MASKS[self._held()].copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """``options`` may turn ``light`` and ``music`` on."""
        super().reset(seed=seed)
        self._lay_out(**options or {})
        return self._observe(), {"salient_events": ()}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        name = ACTIONS[checked_index(action, len(ACTIONS))]
        self.events = ()
        if name in _MOVES:
            down, right = _MOVES[name]
            cell = self.eye[0] + down, self.eye[1] + right
            self.eye = cell if cell in self.grid else self.eye
        elif name == "eye_to_random_object":
            self.eye = self._any_of(list(self.places.values()))
        elif name == "eye_to_hand":
            self.eye = self.hand
        elif name == "eye_to_marker":
            self.eye = self.marker
        elif name == "hand_to_eye":
            self.hand = self.eye
        elif name == "marker_to_eye":
            self.marker = self.eye
        elif self._held() in _WORKS_ON[name]:
            self.events = self._handle(name, self._held())
        paid = self.pays_for_cry and "monkey" in self.events
        return self._observe(), float(paid), paid, False, {"salient_events": self.events}

    def _handle(self, name: str, thing: int) -> tuple[str, ...]:
        if name == "flick":
            self.light = not self.light
            return ("light_on" if self.light else "light_off",)
        if name == "press" and self.music != (thing == BLUE):
            self.music = not self.music
            return ("music_on" if self.music else "music_off",)
        if name == "push":
            self._hop(thing, self.places[thing])
        if name != "kick":
            return ()
        rings = self.grid[self.marker] == BELL
        if rings:
            self._hop(BELL, self.marker)
        if self.grid[self.marker] == NOTHING:
            self._put(BALL, self.marker)
        elif self.grid[self.marker] != BALL:
            self._hop(BALL, self.marker)
        return ("bell", "monkey")[: 1 + (self.music and not self.light)] if rings else ()

    def _any_of(self, cells: list[Cell]) -> Cell:
        return cells[int(self.np_random.random() * len(cells))]  # several times quicker than integers()

    def _hop(self, thing: int, beside: Cell) -> None:
        if free := [cell for cell in _AROUND[beside] if self.grid[cell] == NOTHING]:
            self._put(thing, self._any_of(free))

    def _put(self, thing: int, cell: Cell) -> None:
        self.grid[self.places[thing]], self.grid[cell], self.places[thing] = NOTHING, thing, cell

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        rows = [[THINGS[_LOOKS[self.light][self.grid[row, column]]] for column in range(SIZE)] for row in range(SIZE)]
        view = as_text if self.render_mode == "ansi" else draw
        return view(
            rows, {"eye": self.eye, "hand": self.hand, "marker": self.marker}, self.light, self.music, self.events
        )


class PlayroomMonkeyEnv(PlayroomEnv):
    """Ring the bell in the dark while the music plays. Pays 1, and ends, when the monkey cries."""

    pays_for_cry = True
