"""PPO with the default bonus."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("ppo", bonus="auto")
