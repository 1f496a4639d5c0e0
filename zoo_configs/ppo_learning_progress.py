"""PPO with the learning-progress bonus."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("ppo", bonus="learning_progress")
