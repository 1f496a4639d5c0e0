"""The memory that the dynamics model is fitted on, and prioritized replay for it and for agents."""
