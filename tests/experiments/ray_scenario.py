"""Starts two Ray nodes, kills one during a comparison, and then asks the other for a GPU. See test_ray.py."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from helpers import wait_for

from surprise_wrappers import cli

# Ray swaps 127.0.0.1 for an outward address, but leaves the rest of the loopback range alone.
ADDRESS = "127.0.0.2:6379"


def start_node(*arguments, **variables):
    """The node sees an empty folder in place of the user's."""
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', Path.cwd()]
    ray = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats"]
    sizes = ["--num-cpus=1", "--num-gpus=1", "--object-store-memory=100000000", "--node-ip-address=127.0.0.2"]
    node = psutil.Popen([*hide, *ray, *sizes, *arguments], cwd="/", env={**os.environ, **variables})
    wait_for(
        lambda: node.poll() is not None or any(child.name() == "raylet" for child in node.children(recursive=True))
    )
    assert node.poll() is None
    return node


def kill(node, under_way):
    wait_for(under_way.exists)
    for process in [node, *node.children(recursive=True)]:
        process.kill()


def main():
    assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == []
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["mount", "--bind", os.devnull, "/etc/resolv.conf"], check=True)  # no name server to ask
    under_way = Path.home() / "under_way"
    start_node("--head", "--include-dashboard=false", "--port=6379")
    doomed = start_node(f"--address={ADDRESS}", CORRIDOR=str(under_way), RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="1")
    with ThreadPoolExecutor() as threads:
        killed = threads.submit(kill, doomed, under_way)
        assert cli.main([*sys.argv[1:], "--ray", ADDRESS, "--out", "cluster"]) == 0
        killed.result()
    one_run = ["--bonus", "auto", "--seeds", "1", "--gpus-per-run", "0.5"]
    assert cli.main([*sys.argv[1:], *one_run, "--ray", ADDRESS, "--out", "gpu"]) == 0


if __name__ == "__main__":
    main()
