"""The messages between reenact and a worker: JSON and arrays, over two pipes of their own, as stdout is for logs.

| reenact sends | the worker answers |
| --- | --- |
| `stage`, `size`, `samples`, `cameras` and `products` (prims by name) | `about` |
| `prims`, the array `poses`, and `layer` if meshes changed | the arrays `poses` (read back), `image_0`, `image_1`... |

Poses are (N, 4, 4) as USD has them, acting on rows. `layer` is a file that lays this frame over the stage.
An answer with `error` ends the work, and so does a closed pipe.
"""

import io
import json
import os
import struct
import sys
import traceback
from collections.abc import Callable
from typing import IO, Any

import numpy as np

_LENGTH = struct.Struct("<Q")


def send(pipe: IO[bytes], facts: dict[str, Any], arrays: dict[str, Any] | None = None) -> None:
    packed = io.BytesIO()
    np.savez(packed, facts=json.dumps(facts), **(arrays or {}))
    pipe.write(_LENGTH.pack(packed.tell()) + packed.getvalue())
    pipe.flush()


def receive(pipe: IO[bytes]) -> dict[str, Any] | None:
    """Return the next message's facts and arrays in one dict, or None once the other side has closed the pipe."""
    head = pipe.read(_LENGTH.size)
    if len(head) < _LENGTH.size or len(body := pipe.read(length := _LENGTH.unpack(head)[0])) < length:
        return None
    with np.load(io.BytesIO(body)) as packed:
        return {**json.loads(str(packed["facts"])), **{name: packed[name] for name in packed if name != "facts"}}


def serve(start: Callable[[dict[str, Any]], Any]) -> None:
    """Answer requests. `start(job)` returns an object with `about`, `draw(request)` and `close()`.

    `draw` returns the poses that it read back, and the images.
    """
    renderer = None
    with os.fdopen(int(sys.argv[1]), "rb") as requests, os.fdopen(int(sys.argv[2]), "wb") as answers:
        # Kit reads the command line as its own.
        del sys.argv[1:]
        try:
            while (request := receive(requests)) is not None:
                if renderer is None:
                    renderer = start(request)
                    send(answers, {"about": renderer.about})
                else:
                    poses, images = renderer.draw(request)
                    send(answers, {}, {"poses": poses, **{f"image_{k}": image for k, image in enumerate(images)}})
        except Exception as error:
            traceback.print_exc()
            send(answers, {"error": f"{type(error).__name__}: {error}"})
    if renderer is not None:
        renderer.close()
