"""Will the agent travel when the dynamics are the same everywhere?"""

from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from surprise_envs.locomotion.base import TORSO, LocomotionEnv, LocomotionVectorEnv, add_goal, set_scene

GOAL_DISTANCE = 2.0
GEAR = 50.0


def swimmer_spec(xml: ElementTree.Element) -> mujoco.MjSpec:
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(xml, "unicode"))
    # The original takes 50 Euler steps of 1 ms. Five of 10 ms follow it as closely as implicit steps do.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    for joint in spec.joints:
        joint.armature = 0.0
    for motor in spec.actuators:
        motor.gear[0] = GEAR
    # The swimmer touches nothing, so the search for contacts is wasted.
    spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_ISLAND
    return spec


class SparseSwimmerEnv(LocomotionEnv):
    """Swim either way. Pays 1 + |x velocity| a step while the centre of mass is past |x| = 2."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 20}  # noqa: RUF012
    model_file = "swimmer.xml"
    substeps = 5
    hidden_positions = 0
    derived_fields = ("subtree_com", "cvel", "cinert")

    def build(self, xml: ElementTree.Element) -> mujoco.MjModel:
        spec = swimmer_spec(xml)
        for side in (-1, 1):
            add_goal(spec, [side * (GOAL_DISTANCE + 19), 0, -0.1], [19, 40, 0.01])
        set_scene(spec, camera_offset=[0, -3, 6])
        return spec.compile()

    @staticmethod
    def reward(data: Any) -> Any:
        arrived = abs(data.subtree_com[..., TORSO, 0]) > GOAL_DISTANCE
        if not np.count_nonzero(arrived):
            return arrived
        # Each link's momentum along x, from its velocity and inertia about the centre of mass.
        velocity, inertia = data.cvel, data.cinert
        momentum = inertia[..., 9] * velocity[..., 3] - inertia[..., 7] * velocity[..., 2]
        return arrived * (1 + abs(momentum.sum(-1) / inertia[..., 9].sum(-1)))


class SparseSwimmerVectorEnv(LocomotionVectorEnv):
    single_env_class = SparseSwimmerEnv
