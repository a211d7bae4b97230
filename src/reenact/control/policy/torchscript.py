"""Rejecting TorchScript, which Isaac Lab and legged_gym export. It is code, and user files are never executed."""

import zipfile
from pathlib import Path

from reenact.errors import InputError

# Their recurrent exports keep the state in buffers. A plain `torch.onnx.export` could not pass it in and out.
_CONVERSION = """\
import torch
from torch.fx.experimental.proxy_tensor import make_fx
torch.backends.mkldnn.enabled = False
net = torch.jit.load({source!r}, "cpu").eval()
state = {{name: value for name, value in net.named_buffers() if name.endswith("_state")}}
def step(obs, *values):
    for name, value in zip(state, values):
        setattr(net, name, value.clone())
    return net(obs), *(getattr(net, name) for name in state)
example = torch.zeros(1, OBSERVATION_SIZE), *state.values()
torch.onnx.export(make_fx(step)(*example), example, {target!r}, external_data=False,
    input_names=["obs", *(n + "_in" for n in state)], output_names=["actions", *(n + "_out" for n in state)])"""


def refuse_torchscript(path: Path) -> None:
    if not _is_torchscript(path):
        return
    refusal, twin = f"{path} is TorchScript, which holds code and is not run.", path.with_suffix(".onnx")
    if twin.is_file():
        raise InputError(f"{refusal} Give {twin}.")
    raise InputError(
        f"{refusal} If you trust the file, convert it to ONNX. In an environment of its own, run "
        "`pip install torch==2.13.0 onnxscript`, and then this script with the policy's OBSERVATION_SIZE:\n\n"
        + _CONVERSION.format(source=str(path), target=str(twin))
    )


def _is_torchscript(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as file:
            return any(name.endswith("/constants.pkl") for name in file.namelist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
