"""Commands and workers in processes that have the slow libraries loaded already. None of our own code is."""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path

import loky

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["preloaded"])
SERVER = "_forkserver_address", "_forkserver_authkey"
REAL_POOL = loky.ProcessPoolExecutor


def _adopt(variables, parent):
    os.environ.clear()
    os.environ.update(variables)
    os.getppid = lambda: parent


def warm_pool(workers, timeout, env):
    return REAL_POOL(workers, None, None, timeout, CONTEXT, _adopt, (os.environ | env, os.getpid()))


def _main(module, arguments, cwd, variables, outputs, server):
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    _adopt(variables, os.getppid())
    if server:  # without this, the command would start a server of its own
        vars(forkserver._forkserver).update(server, ensure_running=lambda: None)
        loky.ProcessPoolExecutor = warm_pool
    else:  # as from a terminal, where Ctrl-C reaches the whole group
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv[1:] = arguments
    sys.path.insert(0, str(cwd))
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def start(module, *arguments, cwd, outputs=(os.devnull, os.devnull), warm_workers=False):
    forkserver.ensure_running()
    server = {name: getattr(forkserver._forkserver, name) for name in SERVER if warm_workers}
    given = module, list(map(str, arguments)), cwd, dict(os.environ), outputs, server
    (process := CONTEXT.Process(target=_main, args=given)).start()
    return process


def python_m(module, *arguments, cwd, check=True):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("out", "err")]
        (process := start(module, *arguments, cwd=cwd, outputs=outputs, warm_workers=True)).join()
        result = subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in outputs))
    assert not check or result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result
