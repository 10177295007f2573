"""The one thread that does all of the app's inference.

Each slot holds only its newest job, and an earlier slot goes first. A long job calls `pause` between its
steps. There it ends if it was replaced, or waits while more urgent jobs run, and then goes on.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto


class Slot(IntEnum):
    DATA = auto()
    MODELS = auto()
    LIVE = auto()
    VIEW = auto()
    LINT = auto()
    HISTORY = auto()
    CASES = auto()
    REPORT = auto()
    SIMILAR = auto()
    GROUPS = auto()
    LOST_LABELS = auto()
    ROWS_IN_VIEW = auto()
    LEARNING = auto()
    CURVE = auto()
    DRIFT = auto()
    TUNING = auto()
    LABEL_SET = auto()
    TABLE = auto()
    STABILITY = auto()


@dataclass(eq=False, frozen=True)
class _Job:
    slot: Slot
    work: Callable[[], None]
    due: float


class _Replaced(BaseException):
    """This unwinds a job that is no longer wanted, past any handler of errors in it."""


class Worker:
    def __init__(self, crashed: Callable[[Exception], None]) -> None:
        self._crashed = crashed
        self._wake = threading.Condition()
        self._jobs: dict[Slot, _Job] = {}
        self._started: list[_Job] = []  # the last is running, and the others wait in `pause`
        self._closed = False
        self._thread = threading.Thread(target=self.pause, name="laya-worker", daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        return not self._jobs

    def submit(self, slot: Slot, work: Callable[[], None], delay: float = 0.0) -> None:
        with self._wake:
            if not self._closed:
                self._jobs[slot] = _Job(slot, work, time.monotonic() + delay)
                self._wake.notify()

    def cancel(self, *slots: Slot) -> None:
        with self._wake:
            for slot in slots:
                self._jobs.pop(slot, None)
            self._wake.notify()

    def close(self) -> None:
        """This returns at once, as a forward pass cannot be cut short."""
        self._closed = True
        self.cancel(*Slot)

    def join(self) -> None:
        """Call this after `close`, in a process that goes on or exits normally."""
        self._thread.join()

    def pause(self) -> None:
        """Run whatever is more urgent than the job in hand. With no job in hand, that is everything."""
        while self._run_one():
            pass

    def _run_one(self) -> bool:
        job = self._next()
        if job is None:
            return False
        self._started.append(job)
        try:
            job.work()
        except _Replaced:
            pass
        except Exception as error:  # noqa: BLE001 - a bug, which the owner raises in its own thread
            self._crashed(error)
        finally:
            self._started.pop()
        with self._wake:
            if self._jobs.get(job.slot) is job:
                del self._jobs[job.slot]
        return True

    def _next(self) -> _Job | None:
        """Wait for a job to start. None means that the job in hand may go on, or the worker is closed."""
        in_hand = self._started[-1] if self._started else None
        with self._wake:
            while True:
                if in_hand and self._jobs.get(in_hand.slot) is not in_hand:
                    raise _Replaced
                first = self._first()
                if self._closed or (first and first is in_hand):
                    return None
                if first:
                    return first
                now = time.monotonic()
                waits = [job.due - now for job in self._jobs.values()]
                self._wake.wait(min((wait for wait in waits if wait > 0), default=0.05 if waits else None))

    def _first(self) -> _Job | None:
        """Nothing runs behind a live request that is waiting for its time, as that would delay it."""
        now = time.monotonic()
        for slot, job in sorted(self._jobs.items()):
            if job.due <= now:
                return job
            if slot is Slot.LIVE:
                break
        return None
