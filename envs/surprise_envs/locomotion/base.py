"""The single and the vector env around one MuJoCo model, observation and reward."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import gymnasium as gym
import mujoco
import numpy as np
from gymnasium.envs.mujoco import MujocoEnv
from mujoco.batch import Batch

from surprise_envs.actions import checked
from surprise_envs.vector import NativeVectorEnv

TORSO = 1  # the root body, whose subtree is the whole animal
POSITION_NOISE, VELOCITY_NOISE = 0.01, 0.1


def add_goal(spec: mujoco.MjSpec, centre: list[float], half_size: list[float]) -> None:
    """Paint a green box on the scene. It is a site, so it has no part in the physics."""
    spec.worldbody.add_site(type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre, size=half_size, rgba=[0.1, 0.8, 0.25, 0.8])


def set_scene(spec: mujoco.MjSpec, camera_offset: list[float]) -> None:
    """Follow the animal from far enough away to show the goal, over a quiet floor."""
    camera = spec.camera("track")
    camera.pos = camera_offset
    camera.alt.xyaxes = [1, 0, 0, 0, camera_offset[2], -camera_offset[1]]
    floor = spec.texture("texplane")
    floor.rgb1, floor.rgb2 = [0.16, 0.17, 0.22], [0.22, 0.23, 0.28]
    spec.material("MatPlane").reflectance = 0


class LocomotionEnv(MujocoEnv, gym.utils.EzPickle, ABC):
    """A body that is paid for where its centre of mass is."""

    model_file: str
    substeps: int
    derived_fields: tuple[str, ...] = ("subtree_com",)  # those of MjData that `body_state` and `reward` read
    hidden_positions: int  # leading entries of qpos that the agent does not see

    def __init__(self, render_mode: str | None = None, width: int = 640, height: int = 368) -> None:
        gym.utils.EzPickle.__init__(self, render_mode, width, height)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be 'human', 'rgb_array' or None, got {render_mode!r}.")
        super().__init__(
            self.model_file,
            self.substeps,
            None,
            render_mode,
            width,
            height,
            camera_name="track",
            default_camera_config={"type": mujoco.mjtCamera.mjCAMERA_FIXED, "fixedcamid": 0},
        )
        size = self.model.nq - self.hidden_positions + self.model.nv + 3
        self.observation_space = gym.spaces.Box(-(largest := np.finfo(float).max), largest, (size,), np.float64)

    @abstractmethod
    def build(self, xml: ElementTree.Element) -> mujoco.MjModel:
        """Turn Gymnasium's model file into this task's model."""

    @staticmethod
    def reward(data: Any) -> Any:
        """The reward in an ``MjData``, or the rewards in a ``Batch``. A task with more state replaces ``_outcome``."""
        raise NotImplementedError

    def _outcome(self) -> tuple[float, bool]:
        return float(self.reward(self.data)), False

    def _observe(self) -> np.ndarray:
        return self.body_state(self.data)

    def body_state(self, data: Any) -> np.ndarray:
        """What the agent sees of its body in an ``MjData``, or of each body in a ``Batch``."""
        parts = data.qpos[..., self.hidden_positions :], data.qvel, data.subtree_com[..., TORSO, :]
        return np.concatenate(parts, axis=-1)

    def initial_state(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        qpos = self.init_qpos + rng.normal(0, POSITION_NOISE, self.model.nq)
        return qpos, rng.normal(0, VELOCITY_NOISE, self.model.nv)

    def _initialize_simulation(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        model = self.build(ElementTree.fromstring(Path(self.fullpath).read_text()))
        model.vis.global_.offwidth, model.vis.global_.offheight = self.width, self.height
        return model, mujoco.MjData(model)

    def reset_model(self) -> np.ndarray:
        self.set_state(*self.initial_state(self.np_random))
        return self._observe()

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict[str, Any]]:
        model, data = self.model, self.data
        data.ctrl = checked(action, (model.nu,))
        mujoco.mj_step(model, data, self.substeps)
        # mj_step leaves the centre of mass and its velocity one substep behind.
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)

        reward, terminated = self._outcome()
        if self.render_mode == "human":
            self.render()
        return self._observe(), reward, terminated, False, {}


class LocomotionVectorEnv(NativeVectorEnv):
    """Runs a task in ``mujoco.batch``, on ``num_threads`` threads (0 for all cores)."""

    def __init__(self, *args: Any, num_threads: int = 1, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A persistent batch reuses the kinematics of the observation in its next step.
        self.batch = Batch(self.single.model, self.num_envs, num_threads, persistent=True)
        for field in self.single.derived_fields:
            self.batch.bind(field)

    def _start(self, indices: list[int], states: list[Any]) -> None:
        self.batch.reset(indices, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.batch.qpos[indices], self.batch.qvel[indices] = zip(*states, strict=True)
        self.batch.forward(indices)

    def _advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.batch.ctrl = actions
        self.batch.step(nstep=self.single.substeps, stage=mujoco.mjtStage.mjSTAGE_VEL)
        return self._outcome()

    def _outcome(self) -> tuple[np.ndarray, np.ndarray]:
        return self.single.reward(self.batch).astype(float), np.zeros(self.num_envs, dtype=bool)

    def _observe(self) -> np.ndarray:
        return self.single.body_state(self.batch)

    def _pose(self, index: int) -> None:
        self.single.set_state(self.batch.qpos[index], self.batch.qvel[index])
