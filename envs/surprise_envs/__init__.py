"""Sparse-reward tasks. Importing this package registers them as ``surprise/<Name>-v0``."""

import gymnasium as gym

NAMESPACE = "surprise"
HORIZON = 500

for _name, _module in {
    "SparseMountainCar": "classic.mountain_car",
    "SparseCartpoleSwingup": "classic.cartpole_swingup",
    "SparseHalfCheetah": "locomotion.half_cheetah",
    "SparseSwimmer": "locomotion.swimmer",
    "SwimmerGather": "locomotion.gather",
}.items():
    gym.register(
        f"{NAMESPACE}/{_name}-v0",
        entry_point=f"surprise_envs.{_module}:{_name}Env",
        vector_entry_point=f"surprise_envs.{_module}:{_name}VectorEnv",
        max_episode_steps=HORIZON,
    )
for _name in ("PongRam", "BankHeistRam", "FreewayRam", "VentureRam", "MontezumaRevengeRam"):
    _steps = 5_000 if _name == "PongRam" else 7_000
    gym.register(f"{NAMESPACE}/{_name}-v0", entry_point=f"surprise_envs.atari:{_name}Env", max_episode_steps=_steps)
for _name in ("Playroom", "PlayroomMonkey"):
    gym.register(f"{NAMESPACE}/{_name}-v0", entry_point=f"surprise_envs.playroom:{_name}Env", max_episode_steps=1_000)
gym.register(f"{NAMESPACE}/BlindCliffwalk-v0", entry_point="surprise_envs.cliffwalk:BlindCliffwalkEnv")
gym.register(f"{NAMESPACE}/NoisyTV-v0", entry_point="surprise_envs.noisy_tv:NoisyTVEnv", max_episode_steps=100)
for _module, _horizons in {
    "small.pendulum": {"SparsePendulum": 200},
    "small.mazes": {"SMaze": 300, "EntangledMaze": 300, "GoalMaze": 400},
    "small.objects": {"Puck": 200, "TwoBoxes": 150, "ArmButtons": 200},
    "small.sequences": {"DeepSea": 20, "Hanoi": 200, "Lock": 100},
    "small.rooms": {"Decoy": 200, "Stages": 300, "NoisyRooms": 200, "CrowdedRooms": 200},
    "small.death": {"Lava": 150, "NarrowPath": 200},
    "small.pixels": {"PixelMaze": 300, "PixelPuck": 200},
    "set_aside.vehicles": {"Orbit": 300, "Rings": 300, "Crane": 250},
    "set_aside.puzzles": {"Inchworm": 200, "Jugs": 100, "Traffic": 100},
    "set_aside.walks": {"TollBridge": 200, "RemoteControl": 200},
}.items():
    for _name, _steps in _horizons.items():
        gym.register(f"{NAMESPACE}/{_name}-v0", f"surprise_envs.{_module}:{_name}Env", max_episode_steps=_steps)


def task_ids() -> list[str]:
    """The ids of all the tasks in this package."""
    return [spec.id for spec in gym.registry.values() if spec.namespace == NAMESPACE]


def native_ids() -> list[str]:
    """The ids of the tasks that have a native vector env."""
    return [env_id for env_id in task_ids() if gym.spec(env_id).vector_entry_point]
