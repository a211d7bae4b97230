"""The viewer's speed. A bare client on Viser's socket stands in for the browser, whose drawing needs a GPU."""

import contextlib
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import psutil
import viser
import zstandard
from harness import REENACT, show
from websockets.sync.client import connect

from reenact.settings.view import ViewSettings
from reenact.telemetry import Publisher
from reenact.trace import Trace
from reenact.viewer.manual import ManualDrive


class Client:
    def __init__(self, socket: Any, pid: int) -> None:
        self.viewer = psutil.Process(pid)
        self._socket, self._spoke, self.pad = socket, 0.0, None
        # Viser greets a client once it has heard of its camera.
        camera = {"wxyz": (1, 0, 0, 0), "position": (1, 1, 1), "look_at": (0, 0, 0), "up_direction": (0, 0, 1)}
        camera |= {"fov": 1.0, "near": 0.1, "far": 100.0, "image_height": 720, "image_width": 1280}
        socket.send(msgspec.msgpack.encode({"type": "ViewerCameraMessage", **camera}))

    def speak(self, **more: object) -> None:
        self._spoke = time.perf_counter()
        message = {"type": "GuiUpdateMessage", "uuid": "reenact", "updates": {"pad": self.pad, **more}}
        self._socket.send(msgspec.msgpack.encode(message))

    def hear(self) -> bytes:
        """One batch of messages, unpacked but not parsed."""
        if time.perf_counter() - self._spoke > 0.1:
            self.speak()
        try:
            packet = self._socket.recv(0.05)
        except TimeoutError:
            return b""
        return zstandard.ZstdDecompressor().decompressobj().decompress(packet[packet.index(b"\x28\xb5\x2f\xfd") :])

    def wait_for(self, text: bytes) -> None:
        deadline = time.perf_counter() + 30
        while text not in self.hear():
            if time.perf_counter() > deadline:
                raise TimeoutError(f"The viewer never sent {text!r}.")


@contextlib.contextmanager
def viewing(*arguments: object) -> Iterator[Client]:
    command = [*REENACT, "view", *map(str, arguments), "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "http://" in line).split()[-1].replace("http", "ws")
            with connect(url, subprotocols=[f"viser-v{viser.__version__}"], max_size=None, proxy=None) as socket:
                yield Client(socket, process.pid)
        finally:
            process.terminate()


def manual_control() -> None:
    with viewing("--drive") as client:
        client.pad = (0, 0.5)
        client.wait_for(b"+0.50 +0.00 +0.00")
        began, poses, clocks = time.perf_counter(), 0, []
        while (now := time.perf_counter()) - began < 8:
            batch = client.hear()
            poses += b"/world/robot/1" in batch
            clocks += [(now, float(clock)) for clock in re.findall(rb'"time":([\d.]+)', batch)]
        ratio = (clocks[-1][1] - clocks[0][1]) / (clocks[-1][0] - clocks[0][0])
        show("manual control, simulated over real time", f"{ratio:.3f}", "1", ratio > 0.99)
        show("poses received a second", f"{poses / 8:.1f}", "50", poses / 8 > 49.5)
        delays = []
        for step in range(60):
            until = time.perf_counter() + 0.031
            while time.perf_counter() < until:
                client.hear()
            client.pad, began = (0, 0.1 + step / 100), time.perf_counter()
            client.speak()
            client.wait_for(f'"command":"+{client.pad[1]:.2f}'.encode())
            delays.append(1000 * (time.perf_counter() - began))
        figure = f"median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms"
        show("input to command, and back to the HUD", figure, "60 ms", max(delays) < 60)


def opening(folder: Path) -> None:
    manual = ManualDrive(ViewSettings.of(command="0.4,0,0.2", out=str(folder)))
    for _ in range(30_000):
        manual.advance(0.02)
    manual.save()
    manual.close()
    began = time.perf_counter()
    states = sum(1 for _ in Trace(folder / "episode_0").states())
    reading, began = time.perf_counter() - began, time.perf_counter()
    with viewing(folder) as client:
        client.wait_for(b'"result":"')
        first, spent = time.perf_counter() - began, sum(client.viewer.cpu_times()[:2])
        client.wait_for(b"of 600.00 s")
        whole = time.perf_counter() - began
    show(
        f"a trace of {states} states, from launch to the first pose",
        f"{first:.2f} s ({spent:.2f} s of CPU)",
        "3 s",
        first < 3,
    )
    show("  to the last state", f"{whole:.2f} s, {whole / reading:.1f} times a bare read", "3 s", whole < 3)


def publishing(folder: Path) -> None:
    manual = ManualDrive(ViewSettings.of(command="0.4,0,0.2"))
    live = Publisher(folder / "live.json", robot="g1", joint_names=manual.drive.state.layout.joint_names)
    for iteration in range(256):
        live.report(iteration=iteration, value_loss=1 / (iteration + 1))
    spent, began = 0.0, time.perf_counter()
    while time.perf_counter() - began < 4:
        manual.drive.step((0.4, 0, 0.2))
        state, before = manual.drive.state, time.perf_counter()
        if live.due:
            live.publish(root_pose=state.root_pose, joint_pos=state.joint_pos, episode=0, clock=state.time)
        spent += time.perf_counter() - before
    show("publishing, as a share of a stepping loop", f"{spent / 4:.2%}", "1%", spent / 4 < 0.01)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        manual_control()
        opening(Path(scratch))
        publishing(Path(scratch))
