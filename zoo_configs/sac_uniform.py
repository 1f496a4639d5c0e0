"""SAC with the zoo's own settings and uniform replay."""

from zoo_configs.off_policy import hyperparams_for

hyperparams = hyperparams_for("sac", prioritized=False)
