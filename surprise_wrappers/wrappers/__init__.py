"""Adapters from each kind of env to `IntrinsicReward`."""
