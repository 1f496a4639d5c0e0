"""A real two-node Ray cluster, in namespaces of its own that have only a loopback interface."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest
from forked import python_m
from helpers import TESTS, users_folder


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux namespaces")
def test_a_cluster_that_loses_a_node_gives_the_local_results(tmp_path):
    home, work = tmp_path / "home", tmp_path / "work"
    home.mkdir(), work.mkdir()
    # Without this file Ray asks cloud metadata services where it is, even with usage reporting off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    variables = {
        "HOME": str(home),
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: use loopback, and probe for no route
        "PYTHONPATH": str(TESTS),
        # A killed node refuses its checks at once. One on a busy machine only answers late, and must not count as dead.
        "RAY_health_check_period_ms": "500",
        "RAY_health_check_timeout_ms": "120000",
        "RAY_worker_niceness": "0",  # at Ray's 15, a worker gets a thirtieth of a busy core
    }
    arguments = [*users_folder(work), "--seeds", "2"]
    # Ending the process namespace ends every Ray process.
    isolate = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    scenario = [sys.executable, Path(__file__).with_name("ray_scenario.py"), *arguments]
    result = subprocess.run(
        [*isolate, *scenario], cwd=work, env={**os.environ, **variables}, capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]

    python_m("surprise_wrappers", *arguments, "--out", "local", cwd=work)
    cluster, gpu, local = (
        {path.parent.name: {**json.loads(path.read_text()), "seconds": 0} for path in work.glob(f"{out}/runs/*/*.json")}
        for out in ("cluster", "gpu", "local")
    )
    assert len(local) == 4 and cluster == local
    ((name, result),) = gpu.items()
    assert result == local[name]
