"""The cost per transition of each bonus that RLeXplore has too, beside its own. cost.py has the method."""

import argparse
import time
from functools import partial

from cost import microseconds, ours, peer

PEERS = {"e3b": "E3B", "ride": "RIDE", "re3": "RE3", "pseudo_counts": "PseudoCounts", "ngu": "NGU"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bonuses", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--sizes", nargs="+", default=["4", "376"])
    parser.add_argument("--envs", nargs="+", type=int, default=[1, 64])
    args = parser.parse_args()
    measure = partial(microseconds, clock=time.process_time, repeats=1)
    print(f"| Observation | Envs | {' | '.join(args.bonuses)} |\n|---|---|" + "---|" * len(args.bonuses))
    for size in args.sizes:
        for num_envs in args.envs:
            cells = []
            for bonus in args.bonuses:
                subject = ours("vec", size, num_envs, bonus=bonus, device="cpu")
                subject[1]()  # until its first fit, a bonus scores nothing
                own, theirs = measure(subject), measure(peer(PEERS[bonus], size, num_envs, "cpu"))
                cells.append(f"{own:.0f} / {theirs:.0f}")
            print(f"| {size} | {num_envs} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
