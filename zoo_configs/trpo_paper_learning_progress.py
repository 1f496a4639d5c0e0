"""TRPO with the surprise paper's constants and its learning-progress bonus."""

from zoo_configs.paper import hyperparams_for

hyperparams = hyperparams_for(bonus="learning_progress")
