"""TRPO with the surprisal bonus."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("trpo", bonus="surprisal")
