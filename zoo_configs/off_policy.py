"""The RL Zoo's own settings for an off-policy algorithm, with or without prioritized replay."""

from zoo_configs.table import Entry, Hyperparams, zoos_own

# The zoo evaluates the class's text in a namespace of its own, where a dotted name would not resolve.
PRIORITIZED = {
    "replay_buffer_class": "__import__('surprise_wrappers').PrioritizedReplayBuffer",
    "callback": ["surprise_wrappers.PrioritizedReplayCallback"],
}


def hyperparams_for(algorithm: str, prioritized: bool) -> dict[str, Entry]:
    """Entries that need a buffer of their own, which is HER's, are left out."""
    entries, extra = zoos_own(algorithm), PRIORITIZED if prioritized else {}
    return Hyperparams({name: entry | extra for name, entry in entries.items() if "replay_buffer_class" not in entry})
