"""TD3 with the zoo's own settings and prioritized replay."""

from zoo_configs.off_policy import hyperparams_for

hyperparams = hyperparams_for("td3", prioritized=True)
