"""The bonus for a Gymnasium vector env, under the name that Gymnasium gives its own vector wrappers."""

from surprise_wrappers.wrappers.vector import IntrinsicRewardWrapper

__all__ = ["IntrinsicRewardWrapper"]
