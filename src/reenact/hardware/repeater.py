"""A G1's newest command, sent at 500 Hz as Unitree's and NVIDIA's programs do, although a policy answers at 50."""

import contextlib
import sys
import threading
import time

from reenact.wire.unitree.link import Link

REPEAT_HZ = 500


class Repeater(contextlib.AbstractContextManager["Repeater"]):
    """Resends the newest command. If none comes for `patience` seconds, it switches permanently to `damping`."""

    def __init__(self, link: Link, damping: bytes, patience: float) -> None:
        self._link, self._damping, self._patience = link, damping, patience
        self._newest: tuple[bytes, float] | None = None
        self._ended, self._thread = threading.Event(), threading.Thread(target=self._repeat, daemon=True)
        self.is_damping = False

    def __enter__(self) -> "Repeater":
        # By default, a busy Python thread keeps the others waiting for 5 ms.
        self._switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(0.2 / REPEAT_HZ)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Send damping for a second, then stop."""
        self.is_damping = True
        time.sleep(1)
        self._ended.set()
        self._thread.join()
        sys.setswitchinterval(self._switch_interval)

    def send(self, command: bytes) -> None:
        self._newest = command, time.monotonic()

    def _repeat(self) -> None:
        due = time.monotonic()
        try:
            while not self._ended.wait(max(0.0, due - time.monotonic())):
                now, newest = time.monotonic(), self._newest
                due = max(due + 1 / REPEAT_HZ, now - 1 / REPEAT_HZ)
                if newest and now - newest[1] > self._patience:
                    self.is_damping = True
                if self.is_damping:
                    self._link.send("rt/lowcmd", self._damping)
                elif newest:
                    self._link.send("rt/lowcmd", newest[0])
        finally:
            self.is_damping = True
