"""TRPO with the learning-progress bonus."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("trpo", bonus="learning_progress")
