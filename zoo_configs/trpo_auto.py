"""TRPO with the default bonus."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("trpo", bonus="auto")
