"""MuJoCo's C functions, and an `MjData` as a kernel can read it."""

import ctypes
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numba
import numpy as np
from llvmlite.binding import load_library_permanently
from mujoco.introspect import ast_nodes, structs
from numba.core import types
from numba.extending import intrinsic

from reenact.data import Array
from reenact.planning.ilqr.kernels import inner

load_library_permanently(str(next(Path(mujoco.__file__).parent.glob("libmujoco.*"))))


def _function(name: str, *more: Any) -> Any:
    """Declare a MuJoCo function that takes the addresses of a model and its data, and then `more`."""
    return types.ExternalFunction(name, types.void(types.intp, types.intp, *more))


mj_step, mj_forward, mj_collision = _function("mj_step"), _function("mj_forward"), _function("mj_collision")
mj_kinematics, mj_com_pos, mj_com_vel = _function("mj_kinematics"), _function("mj_comPos"), _function("mj_comVel")
mj_differentiate_pos = _function("mj_differentiatePos", types.float64, types.intp, types.intp)
"""(model, velocity, seconds, first qpos, second qpos), with each array as its address."""

_NUMBERS = {"mjtNum": "f8", "mjtSize": "i8", "mjtBool": "u1", "mjtByte": "u1", "uintptr_t": "u8", "uint64_t": "u8"}
_NUMBERS |= {"int": "i4", "size_t": "u8"}


def _layout(kind: Any) -> np.dtype:
    """Return the NumPy dtype of a C type, from the struct descriptions that MuJoCo ships."""
    if isinstance(kind, ast_nodes.PointerType):
        return np.dtype(np.intp)
    if isinstance(kind, ast_nodes.ArrayType):
        return np.dtype((_layout(kind.inner_type), tuple(kind.extents)))
    if kind.name in _NUMBERS:
        return np.dtype(_NUMBERS[kind.name])
    fields: Any = structs.STRUCTS[kind.name].fields
    return np.dtype([(field.name, _layout(field.type)) for field in fields], align=True)


_ROWS = ["efc_type", "efc_J", "efc_D", "efc_KBIP", "efc_aref", "efc_force"]
_ARENA = _layout(ast_nodes.ValueType("mjData"))[["ncon", "nefc", "contact", *_ROWS]]
_CONTACT = _layout(ast_nodes.ValueType("mjContact"))[
    ["dist", "pos", "frame", "friction", "mu", "dim", "geom", "efc_address"]
]


class World(NamedTuple):
    """Views of an `MjData`, under MuJoCo's names. Its owner must keep it and its model alive."""

    model: int
    data: int
    """The addresses of the mjModel and the mjData."""
    arena: np.ndarray
    """(1,) the counts and addresses of the arrays that move at each step: contacts and constraint rows."""
    contact_type: np.ndarray
    """An empty array of mjContact. As part of each kernel's signature, it separates the caches of MuJoCo versions."""
    qpos: Array
    qvel: Array
    qacc: Array
    qacc_warmstart: Array
    ctrl: Array
    xfrc_applied: Array
    actuator_force: Array
    xpos: Array
    xmat: Array
    subtree_com: Array
    cdof: Array
    cinert: Array
    cvel: Array

    @classmethod
    def of(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "World":
        data.warning.number[:] = 1  # MuJoCo prints a warning, and logs it to a file, only while its count is 0.
        arena = np.frombuffer((ctypes.c_char * _ARENA.itemsize).from_address(data._address), _ARENA)
        views = (getattr(data, name) for name in cls._fields[4:])
        return cls(model._address, data._address, arena, np.zeros(0, _CONTACT), *views)


def _cast(_: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), build


_pointer: Any = intrinsic(_cast)


@inner
def array_at(address: int, shape: Any, dtype: Any) -> Any:
    return numba.carray(_pointer(address), shape, dtype)


@inner
def contacts_of(world: World) -> Any:
    return array_at(world.arena[0].contact, world.arena[0].ncon, world.contact_type.dtype)
