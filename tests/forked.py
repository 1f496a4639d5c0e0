"""``python -m``, in a process that has the slow libraries loaded already. None of our own code is."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["torch._dynamo", "rl_zoo3.exp_manager", "scipy.stats", "numba"])


def _main(module, arguments, cwd, variables, outputs):
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[1:] = arguments
    sys.path.insert(0, str(cwd))
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def python_m(module, *arguments, cwd, check=True):
    with tempfile.TemporaryDirectory() as folder:
        outputs, arguments = [Path(folder, name) for name in ("out", "err")], list(map(str, arguments))
        (process := CONTEXT.Process(target=_main, args=(module, arguments, cwd, dict(os.environ), outputs))).start()
        process.join()
        result = subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in outputs))
    assert not check or result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result
