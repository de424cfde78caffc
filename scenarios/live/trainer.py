"""The app's handle on its training process. Only the standard library is imported here, so the
process can be started before anything slow is loaded."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any


class Trainer:
    """The process reads pickled requests from its standard input, and ends when that closes.

    So it cannot outlive the app, however the app dies.
    """

    def __init__(self) -> None:
        threads = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | threads,
            start_new_session=True,  # the terminal's signals are the app's to handle
        )
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._listener: Callable[[Any], object] = lambda reply: None
        self._closed = False

    def start(self, listener: Callable[[Any], object]) -> None:
        """`listener` is called from another thread with each reply, and with None if it dies."""
        from optplay.core.plugins import loaded_plugins

        self._listener = listener
        self.send(loaded_plugins())
        for job in (self._write, self._read):
            threading.Thread(target=job, daemon=True).start()

    def send(self, request: object) -> None:
        self._outbox.put(pickle.dumps(request))

    def close(self) -> None:
        self._closed = True
        self._outbox.put(b"")
        self._process.kill()
        self._process.wait()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while message := self._outbox.get():
                pipe.write(message)
                pipe.flush()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            _relay(pipe, self._listener)
        if not self._closed:
            self._listener(None)


def _relay(pipe: IO[bytes], listener: Callable[[Any], object]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            listener(pickle.load(pipe))


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a plugin that prints must not garble the replies

    from optplay.core.plugins import install
    from optplay.scenarios.live.worker import Worker

    for plugin in pickle.load(sys.stdin.buffer):
        install(plugin)
    inbox: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            _relay(sys.stdin.buffer, inbox.put)
        finally:
            os._exit(0)

    def send(reply: object) -> None:
        replies.write(pickle.dumps(reply))
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    Worker(inbox, send).serve()


if __name__ == "__main__":
    _serve()
