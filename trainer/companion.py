"""The link to the companion: events go out on standard output, and nothing outlives it."""

import json
import os
import sys
import threading
import time

import psutil

EVENT_PREFIX = "@thinktwice "


class Refusal(Exception):
    """A failure that the user can act on. `code` is one of src/core/errors.ts."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def emit(event: str, **fields: object) -> None:
    # One write, on a line of its own: libraries and other processes share the pipe.
    sys.stdout.write(f"\n{EVENT_PREFIX}{json.dumps({'event': event, **fields}, allow_nan=False)}\n")
    sys.stdout.flush()


def end_with(pid: int) -> None:
    """Ends this process when that one ends. Workers have sessions of their own, so no signal would come."""

    def watch() -> None:
        try:
            companion = psutil.Process(pid)
            while companion.is_running() and companion.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        except psutil.NoSuchProcess:
            pass
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
