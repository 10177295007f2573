"""Keep MLX to threads that last as long as the process: its streams and caches die badly with their thread.

The main thread does its own work, and every other hands it to one worker.
"""

import atexit
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import mlx.core as mx

from laya_runtime.engines import check_process

T = TypeVar("T")

_jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
_turn = threading.Lock()
_process = os.getpid()


def call(job: Callable[[], T]) -> T:
    check_process("mlx", _process)
    if threading.current_thread() is threading.main_thread():
        with _turn:
            return job()
    future: Future[T] = Future()
    _jobs.put((job, future))
    return future.result()


def _serve_one() -> bool:
    """A function of its own, so that a finished job does not keep its engine's memory alive."""
    if (entry := _jobs.get()) is None:
        return False
    job, future = entry
    try:
        with _turn:
            future.set_result(job())
    except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
        future.set_exception(error)
    return True


def _serve() -> None:
    while _serve_one():
        pass
    mx.clear_streams()


@atexit.register
def _stop() -> None:
    _jobs.put(None)
    _thread.join()


_thread = threading.Thread(target=_serve, name="laya-mlx", daemon=True)
_thread.start()
