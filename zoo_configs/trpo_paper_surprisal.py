"""TRPO with the surprise paper's constants and its surprisal bonus."""

from zoo_configs.paper import hyperparams_for

hyperparams = hyperparams_for(bonus="surprisal")
