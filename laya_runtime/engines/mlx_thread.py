"""The one thread that touches MLX: its streams belong to the thread that made them."""

import atexit
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import mlx.core as mx

T = TypeVar("T")

_jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()


def call(job: Callable[[], T]) -> T:
    future: Future[T] = Future()
    _jobs.put((job, future))
    return future.result()


def _serve_one() -> bool:
    """A function of its own, so that a finished job does not keep its engine's memory alive."""
    if (entry := _jobs.get()) is None:
        return False
    job, future = entry
    try:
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
