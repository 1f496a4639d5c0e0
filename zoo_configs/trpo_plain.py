"""TRPO with no bonus: the baseline."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("trpo", bonus=None)
