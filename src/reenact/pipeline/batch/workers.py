"""Running independent tasks in this process, on local cores or on a Dask cluster, isolating their failures."""

import contextlib
import multiprocessing
import os
import signal
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from reenact.background import can_use_other_core
from reenact.errors import NO_ROOM, AssetError, InputError, ReenactError, require
from reenact.interrupts import signal_at_parent_death
from reenact.progress import hide_bars, progress_bar
from reenact.settings import WorkerSettings


def run_tasks[T, R](
    work: Callable[[T], R], tasks: Sequence[T], settings: WorkerSettings, label: str
) -> Iterator[tuple[T, R | Exception]]:
    """Yield each task with its result or its error, as it finishes. `work` must pickle, and be safe to run twice.

    A task that crashes, or whose worker dies, is retried once. A task that raises a `ReenactError` is not.
    """
    if len(tasks) == 1 and not settings.scheduler:
        yield tasks[0], work(tasks[0])
        return
    waiting, running = deque((task, 0) for task in tasks), dict[Future[R], tuple[T, int]]()
    local: Any = _ProcessPools(settings.jobs) if settings.jobs > 1 else _InProcess()
    workers = _DaskCluster(settings.scheduler) if settings.scheduler else local
    with contextlib.closing(workers), progress_bar(label, len(tasks), "episode") as bar, hide_bars():
        while waiting or running:
            while waiting and workers.has_room(len(running)):
                task, tries = waiting.popleft()
                running[workers.submit(work, task)] = task, tries + 1
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                task, tries = running.pop(future)
                error = future.exception()
                if isinstance(error, OSError) and error.errno in NO_ROOM:  # Every later task would fail too.
                    raise error
                if error and not isinstance(error, ReenactError) and tries < 2:
                    waiting.appendleft((task, tries))
                    continue
                bar.update()
                yield task, _as_reenact_error(error) if error else future.result()


def forked_map[K, T, R](
    work: Callable[[T], R], tasks: Iterable[tuple[K, T]], most_jobs: int
) -> Generator[tuple[K, R], None, None]:
    """Yield each task's key and result in order, using one forked process per core and a short look-ahead.

    Unlike a spawned worker, a fork starts at once and does not run the user's script again.
    """
    if (jobs := min(most_jobs, len(os.sched_getaffinity(0)))) == 1 or not can_use_other_core():
        yield from ((key, work(task)) for key, task in tasks)
        return
    others, running = set(multiprocessing.active_children()), deque[tuple[K, Future[R]]]()
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_fork, (os.getpid(), jobs)) as pool:
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pool.submit(int).result()  # This forks them all.
            for key, task in tasks:
                running.append((key, pool.submit(work, task)))
                if len(running) > 2 * jobs:
                    yield running[0][0], running.popleft()[1].result()
            yield from ((key, future.result()) for key, future in running)
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            if isinstance(error, BrokenProcessPool):
                raise ReenactError("A worker was killed, perhaps because memory ran out.") from error
            raise


def raise_if_shared(error: Exception, earlier: Iterable[Exception]) -> None:
    """Raise `error` if an earlier episode had the same refusal or failed download, since it affects the whole run."""
    if isinstance(error, InputError | AssetError) and str(error) in map(str, earlier):
        raise error


def raise_together(errors: dict[int, Exception], total: int) -> None:
    """Raise one error that lists all the failed episodes, if there are any."""
    if not errors:
        return
    kind = InputError if all(isinstance(error, InputError) for error in errors.values()) else ReenactError
    lines = [f"\n  {episode}: {error}" for episode, error in sorted(errors.items())]
    raise kind(f"{len(errors)} of {total} episodes went wrong; the others are done.{''.join(lines)}")


def _as_reenact_error(error: BaseException) -> Exception:
    if isinstance(error, ReenactError):
        return error
    cause = "its worker died" if isinstance(error, BrokenProcessPool) else f"{type(error).__name__}: {error}"
    return ReenactError(f"Tried twice: {cause}.")


class _InProcess:
    """Runs each task immediately in this process. The other two kinds of worker have the same methods."""

    def has_room(self, running: int) -> bool:
        return not running

    def submit(self, work: Callable[[Any], Any], task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(work(task))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        pass


class _ProcessPools:
    """One single-process pool per job, because the death of a worker breaks its whole pool."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._pools: dict[ProcessPoolExecutor, Future[Any]] = {}
        self._others = set(multiprocessing.active_children())

    def has_room(self, running: int) -> bool:
        return running < self._jobs

    def submit(self, work: Callable[[Any], Any], task: Any) -> Future[Any]:
        for pool in [pool for pool, last in self._pools.items() if last.done()]:
            try:
                self._pools[pool] = pool.submit(work, task)
                return self._pools[pool]
            except BrokenProcessPool:
                del self._pools[pool]
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, (os.getpid(),))
        self._pools[pool] = pool.submit(work, task)
        return self._pools[pool]

    def close(self) -> None:
        if not all(last.done() for last in self._pools.values()):
            for worker in set(multiprocessing.active_children()) - self._others:
                worker.terminate()
        for pool in self._pools:
            pool.shutdown()


def _start_worker(parent: int) -> None:
    """Make this worker exit with its parent and ignore Ctrl-C. --resume repeats an interrupted episode."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal_at_parent_death(signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
    hide_bars().__enter__()


def _start_fork(parent: int, jobs: int) -> None:
    _start_worker(parent)
    # Mesa's software rasteriser would start a thread per core in every fork. With 0, it uses the calling thread.
    share = len(os.sched_getaffinity(0)) // jobs
    os.environ.setdefault("LP_NUM_THREADS", str(share if share > 1 else 0))


class _DaskCluster:
    def __init__(self, address: str) -> None:
        require("--scheduler", "cluster", "distributed")
        from distributed import Client

        try:
            self._client: Any = Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address} ({error}). Start one: dask scheduler") from error
        self._executor = self._client.get_executor(pure=False)

    def has_room(self, running: int) -> bool:
        # Enough to keep hundreds of workers fed, and few enough that waiting on them stays cheap.
        return running < 2000

    def submit(self, work: Callable[[Any], Any], task: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(work, task)
        return future

    def close(self) -> None:
        self._client.close()
