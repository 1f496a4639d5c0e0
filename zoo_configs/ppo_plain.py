"""PPO with no bonus: the baseline."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("ppo", bonus=None)
