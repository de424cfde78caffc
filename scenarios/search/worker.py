"""A process that does jobs for its parent, and ends with it.

It is a fresh interpreter that runs this module. `multiprocessing` would import the user's script
again, which starts the search again unless the script guards against it.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, cast

from optplay.scenarios.search.parcels import Parcel, do_parcel


def spawn(module: str) -> "subprocess.Popen[bytes]":
    """Run one of our modules, with pipes to it, out of reach of the terminal's signals."""
    threads = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),  # the same, on Windows
    )


def reap(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()


def own_output() -> IO[bytes]:
    """In a spawned process, the pipe to its parent. What a plugin prints no longer goes there."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe


def send(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe is not None
    pipe.write(pickle.dumps(message))
    pipe.flush()


class WorkerDied(Exception):
    pass


class JobFailed(Exception):
    pass


class Worker:
    """The parent's end. Its methods block, so each worker is given a thread."""

    def __init__(self) -> None:
        self.process = spawn("optplay.scenarios.search.worker")
        self._supplied: set[str] = set()

    def wait_until_ready(self) -> None:
        self._exchange(None)

    def do(self, parcel: Parcel) -> Any:
        known, self._supplied = self._supplied, set(parcel.supplies)
        supplies = {name: b"" if name in known else got for name, got in parcel.supplies.items()}
        worked, result = self._exchange((parcel.job, supplies))
        if not worked:
            raise JobFailed(result)
        return result

    def _exchange(self, message: object) -> Any:
        try:
            send(self.process.stdin, message)
            return pickle.load(cast(IO[bytes], self.process.stdout))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerDied from error


def serve() -> None:
    import optplay.scenarios.search.jobs  # noqa: F401  (so that "ready" means ready)

    answers = own_output()
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:  # the pipe closes however the parent ends, and this thread hears it mid-job
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        request = requests.get()
        try:
            answer = True, request and do_parcel(*request)
        except Exception as error:
            answer = False, str(error)
        send(answers, answer)


if __name__ == "__main__":
    serve()
