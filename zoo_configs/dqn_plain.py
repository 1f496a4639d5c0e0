"""DQN with no bonus, and otherwise as in dqn_auto."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("dqn", bonus=None)
