"""Modules for the RL Zoo's ``--conf-file``, named ``zoo_configs.<algorithm>_<bonus>``."""
