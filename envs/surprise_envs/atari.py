"""Atari games seen through their 128 bytes of RAM, with the settings of Gym's old ``-ram-v0`` ids."""

from typing import Any

import gymnasium as gym
import numpy as np

from surprise_envs.extras import require

require("ale_py", extra="atari")

from ale_py import ALEInterface, LoggerMode  # noqa: E402
from ale_py.env import AtariEnv  # noqa: E402

SCALED_BYTE = ((np.arange(256) / 128 - 1) / 3).astype(np.float32)


class RamEnv(AtariEnv):
    """The zoo gives pixel preprocessing to an entry point with "AtariEnv" in it, so none of ours has that."""

    game: str

    def __init__(self, render_mode: Any = None) -> None:
        ALEInterface.setLoggerMode(LoggerMode.Error)  # ale-py does this too, but only after its banner
        # The upper end of the frame skip is exclusive.
        super().__init__(self.game, obs_type="ram", frameskip=(2, 5), render_mode=render_mode)
        gym.utils.EzPickle.__init__(self, render_mode)
        self.observation_space = gym.spaces.Box(SCALED_BYTE[0], SCALED_BYTE[-1], (128,))

    def _get_obs(self) -> np.ndarray:
        return SCALED_BYTE.take(self.ale.getRAM())

    def step(self, action: Any) -> Any:
        if not 0 <= action < len(self._action_set):  # ale-py would count a negative one from the end
            raise ValueError(f"Expected an action from 0 to {len(self._action_set) - 1}, got {action}.")
        return super().step(action)


class PongRamEnv(RamEnv):
    """Pong from RAM. Pays 1 for a point won and -1 for a point lost."""

    game = "pong"


class BankHeistRamEnv(RamEnv):
    """Bank Heist from RAM. Pays the game's score for robbing banks."""

    game = "bank_heist"


class FreewayRamEnv(RamEnv):
    """Freeway from RAM. Pays 1 for each crossing of the road."""

    game = "freeway"


class VentureRamEnv(RamEnv):
    """Venture from RAM. Pays the game's score for treasure and monsters."""

    game = "venture"


class MontezumaRevengeRamEnv(RamEnv):
    """Montezuma's Revenge from RAM. Pays the game's score: 100 for the first room's key, and 300 for its door."""

    game = "montezuma_revenge"
