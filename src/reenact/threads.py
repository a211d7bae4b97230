"""A thread pool for work that releases the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class Threads:
    """A pool in which the calling thread also works, which saves a wake-up."""

    def __init__(self, wanted: int | None, most: int) -> None:
        """With `wanted` None, there is one thread for each core."""
        self.count = min(wanted or len(os.sched_getaffinity(0)), most)
        self._pool = ThreadPoolExecutor(max(1, self.count - 1))

    def map[R](self, work: Callable[[int], R], pieces: int) -> list[R]:
        """Return `[work(i) for i in range(pieces)]`, with the pieces handed to threads as they become free."""
        results: dict[int, R] = {}
        waiting = iter(range(pieces))

        def take() -> None:
            for number in waiting:
                results[number] = work(number)

        helpers = [self._pool.submit(take) for _ in range(self.count - 1)]
        take()
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(pieces)]

    def close(self) -> None:
        self._pool.shutdown()
