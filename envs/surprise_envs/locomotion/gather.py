"""Can the agent learn to swim, and then to steer, when half of what it reaches is a loss?"""

from typing import Any
from xml.etree import ElementTree

import gymnasium as gym
import mujoco
import numpy as np

from surprise_envs.locomotion.base import TORSO, LocomotionEnv, LocomotionVectorEnv, set_scene
from surprise_envs.locomotion.swimmer import SparseSwimmerEnv, swimmer_spec

EACH_KIND, SENSORS, SENSOR_RANGE, REACH = 8, 10, 6.0, 1.0
# Points of the plane are complex numbers. Only the origin is nearer to the start than 2.
PLACES = np.array([complex(x, y) for x in range(-6, 6, 2) for y in range(-6, 6, 2) if x or y])
WORTH = np.repeat([1.0, -1.0], EACH_KIND)  # apples, then bombs
HEADING = 2  # the root hinge's place in qpos


class Objects:
    """The apples and bombs of n swimmers. ``data`` is an ``MjData`` or a ``Batch``."""

    def __init__(self, n: int) -> None:
        self.places = np.zeros((n, len(WORTH)), complex)
        self.left = np.zeros((n, len(WORTH)), bool)
        self._first_sensor = SENSORS * (2 * np.arange(n)[:, None] + (WORTH < 0))

    def lay_out(self, indices: Any, places: Any) -> None:
        self.places[indices], self.left[indices] = places, True

    def _offsets(self, data: Any) -> np.ndarray:
        centre = data.subtree_com[..., TORSO, :]
        return self.places - (centre[..., :1] + 1j * centre[..., 1:2])

    def take(self, data: Any) -> tuple[np.ndarray, np.ndarray]:
        """Remove what is within reach. Return each swimmer's reward, and whether it has nothing left."""
        taken = self.left & (abs(self._offsets(data)) < REACH)
        self.left ^= taken
        return taken @ WORTH, self.left.sum(1) == 0

    def sense(self, data: Any) -> np.ndarray:
        """(n, 20): the apple sensors from right to left, then the bomb sensors."""
        ahead = self._offsets(data) * np.exp(-1j * data.qpos[..., HEADING, None])
        seen = self.left & (ahead.real >= 0)
        ahead = ahead[seen]
        sectors = np.minimum((np.angle(ahead) / np.pi + 0.5) * SENSORS, SENSORS - 1).astype(int)
        readings = np.zeros(len(seen) * 2 * SENSORS)
        np.maximum.at(readings, self._first_sensor[seen] + sectors, 1 - abs(ahead) / SENSOR_RANGE)
        return readings.reshape(len(seen), -1)


class SwimmerGatherEnv(LocomotionEnv):
    """Swim to the apples and avoid the bombs. Pays 1 for an apple and -1 for a bomb."""

    metadata = SparseSwimmerEnv.metadata
    model_file, substeps, hidden_positions = SparseSwimmerEnv.model_file, SparseSwimmerEnv.substeps, 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.objects = Objects(1)
        body = self.observation_space
        assert isinstance(body, gym.spaces.Box)
        low, high = np.append(body.low, np.zeros(2 * SENSORS)), np.append(body.high, np.ones(2 * SENSORS))
        self.observation_space = gym.spaces.Box(low, high, dtype=np.float64)

    def build(self, xml: ElementTree.Element) -> mujoco.MjModel:
        spec = swimmer_spec(xml)
        for worth in WORTH:  # sites have no part in the physics
            colour = [0.1, 0.8, 0.25, 1] if worth > 0 else [0.9, 0.15, 0.1, 1]
            spec.worldbody.add_site(type=mujoco.mjtGeom.mjGEOM_SPHERE, size=[0.35] * 3, rgba=colour)
        set_scene(spec, camera_offset=[0, -3, 17])
        return spec.compile()

    def initial_state(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        return *super().initial_state(rng), rng.choice(PLACES, len(WORTH), replace=False)

    def reset_model(self) -> np.ndarray:
        qpos, qvel, places = self.initial_state(self.np_random)
        self.set_state(qpos, qvel)
        self.objects.lay_out(0, places)
        return self._observe()

    def _outcome(self) -> tuple[float, bool]:
        rewards, finished = self.objects.take(self.data)
        return rewards.item(), finished.item()

    def _observe(self) -> np.ndarray:
        return np.append(self.body_state(self.data), self.objects.sense(self.data))

    def render(self) -> Any:
        (places,), (left,) = self.objects.places, self.objects.left
        # What has been taken sinks out of sight.
        self.data.site_xpos = np.column_stack([places.real, places.imag, np.where(left, 0, -100)])
        return super().render()


class SwimmerGatherVectorEnv(LocomotionVectorEnv):
    single_env_class = SwimmerGatherEnv

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.objects = Objects(self.num_envs)

    def _start(self, indices: list[int], states: list[Any]) -> None:
        super()._start(indices, [state[:2] for state in states])
        self.objects.lay_out(indices, [state[2] for state in states])

    def _outcome(self) -> tuple[np.ndarray, np.ndarray]:
        return self.objects.take(self.batch)

    def _observe(self) -> np.ndarray:
        return np.hstack([super()._observe(), self.objects.sense(self.batch)])

    def _pose(self, index: int) -> None:
        super()._pose(index)
        self.single.objects.places[0], self.single.objects.left[0] = (
            self.objects.places[index],
            self.objects.left[index],
        )
