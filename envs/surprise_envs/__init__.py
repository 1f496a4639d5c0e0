"""Sparse-reward tasks. Importing this package registers them as ``surprise/<Name>-v0``."""

import gymnasium as gym

NAMESPACE = "surprise"
HORIZON = 500

for _name, _module in {
    "SparseMountainCar": "classic.mountain_car",
    "SparseCartpoleSwingup": "classic.cartpole_swingup",
    "SparseHalfCheetah": "locomotion.half_cheetah",
    "SparseSwimmer": "locomotion.swimmer",
}.items():
    gym.register(
        f"{NAMESPACE}/{_name}-v0",
        entry_point=f"surprise_envs.{_module}:{_name}Env",
        vector_entry_point=f"surprise_envs.{_module}:{_name}VectorEnv",
        max_episode_steps=HORIZON,
    )


def task_ids() -> list[str]:
    """The ids of all the tasks in this package."""
    return [spec.id for spec in gym.registry.values() if spec.namespace == NAMESPACE]
