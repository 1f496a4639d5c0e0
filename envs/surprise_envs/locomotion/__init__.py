"""Tasks on Gymnasium's MuJoCo models."""

from surprise_envs.extras import require

require("mujoco", extra="mujoco")
