"""SAC with no bonus, and otherwise as in sac_auto."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("sac", bonus=None)
