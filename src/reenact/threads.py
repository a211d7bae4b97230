"""Sharing pieces of work that release Python's lock among a few threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class Threads:
    """The calling thread is one of them, which saves waking it again."""

    def __init__(self, wanted: int | None, most: int) -> None:
        """With `wanted` None, there is one thread for each core."""
        self.count = min(wanted or len(os.sched_getaffinity(0)), most)
        self._pool = ThreadPoolExecutor(max(1, self.count - 1))

    def map[R](self, work: Callable[[int], R], pieces: int) -> list[R]:
        """`work` for each number under `pieces`. A thread whose pieces are quick takes more of them."""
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
