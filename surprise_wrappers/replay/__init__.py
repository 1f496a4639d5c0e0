"""The memory that the dynamics model is fitted on."""
