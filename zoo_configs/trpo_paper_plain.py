"""TRPO with the surprise paper's constants and no bonus: the baseline."""

from zoo_configs.paper import hyperparams_for

hyperparams = hyperparams_for(bonus=None)
