"""Can the agent learn to run when nothing pays until it has run far?"""

from typing import Any
from xml.etree import ElementTree

import mujoco

from surprise_envs.locomotion.base import TORSO, LocomotionEnv, LocomotionVectorEnv, add_goal, set_scene

GOAL_X = 5.0


class SparseHalfCheetahEnv(LocomotionEnv):
    """Run forward. Pays 1 a step while the centre of mass is past x = 5."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 100}  # noqa: RUF012
    model_file = "half_cheetah.xml"
    substeps = 1  # with Gymnasium's five, random actions sometimes reach the goal
    hidden_positions = 1

    def build(self, xml: ElementTree.Element) -> mujoco.MjModel:
        # MuJoCo has deprecated this attribute, and reports it in a log file in the working folder.
        total_mass = float(next(xml.iter("compiler")).attrib.pop("settotalmass"))
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(xml, "unicode"))
        heavier = total_mass / spec.compile().body_mass.sum()
        for geom in spec.geoms:
            geom.density *= heavier
        add_goal(spec, [GOAL_X + 17.5, 0, 0], [17.5, 40, 0.01])
        set_scene(spec, camera_offset=[0, -7.5, 1.5])
        return spec.compile()

    @staticmethod
    def reward(data: Any) -> Any:
        return data.subtree_com[..., TORSO, 0] > GOAL_X


class SparseHalfCheetahVectorEnv(LocomotionVectorEnv):
    single_env_class = SparseHalfCheetahEnv
