"""SAC with the default bonus, which is scored when a batch is drawn."""

from zoo_configs.table import hyperparams_for

hyperparams = hyperparams_for("sac", bonus="auto")
