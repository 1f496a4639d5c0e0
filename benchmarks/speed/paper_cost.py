"""What the paper's preset costs per transition at 10 envs, beside our surprisal and RLeXplore's RND."""

from cost import microseconds, ours, theirs
from rivals import rlexplore

ENVS = 10
# The observation's size, and the paper's model for a task of that size.
MODELS = {"4": [32], "20": [64, 64], "128": [64, 64]}
ARMS = {
    "Paper": {"preset": "paper"},
    "Fisher subsample 0.1": {"preset": "paper", "fisher_subsample": 0.1},
    "Paper, with Adam": {"preset": "paper", "fit": "adam"},
    "Our surprisal": {"bonus": "surprisal"},
}

if __name__ == "__main__":
    print(f"| Observation | Model | {' | '.join(ARMS)} | RND |\n" + "|---" * (len(ARMS) + 3) + "|")
    for size, net_arch in MODELS.items():
        subjects = [ours("vec", size, ENVS, net_arch=net_arch, device="cpu", **options) for options in ARMS.values()]
        costs = microseconds([*subjects, theirs(rlexplore("RND", size, ENVS, "cpu"))], 7)
        print(f"| {size} | {net_arch} | {' | '.join(f'{cost:.1f}' for cost in costs)} |", flush=True)
