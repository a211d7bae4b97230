"""A SONIC model: its two networks, and the layout of their inputs."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from reenact.config import read_config
from reenact.control.network import open_network
from reenact.control.sonic.terms import DECODER_TERMS, ENCODER_TERMS, Term, lay_out
from reenact.control.sonic.weights import CONFIG, DECODER, ENCODER
from reenact.errors import InputError, UnknownNameError

type Rows = NDArray[np.float32]


class _Observation(msgspec.Struct):
    name: str
    enabled: bool = True


class Mode(msgspec.Struct):
    name: str
    mode_id: int
    required_observations: list[str]


class _Encoder(msgspec.Struct):
    dimension: int = 64
    encoder_observations: list[_Observation] = msgspec.field(default_factory=list)
    encoder_modes: list[Mode] = msgspec.field(default_factory=list)


class _File(msgspec.Struct):
    observations: list[_Observation]
    encoder: _Encoder = msgspec.field(default_factory=_Encoder)


class Network:
    def __init__(self, path: Path, terms: list[Term], outputs: int, device: str, threads: int) -> None:
        self.path, self.terms, self.width = path, terms, terms[-1].place.stop if terms else 0
        self._session: Any = open_network(path, device, threads)
        given, result = self._session.get_inputs()[0], self._session.get_outputs()[0]
        self._input, self._outputs = given.name, [result.name]
        if (given.shape[-1], result.shape[-1]) != (self.width, outputs):
            raise InputError(
                f"{path} maps {given.shape[-1]} values to {result.shape[-1]}, but its {CONFIG} describes "
                f"{self.width} to {outputs}. Take all three files from the same version of SONIC."
            )

    def __call__(self, rows: Rows) -> Rows:
        result: Rows = self._session.run(self._outputs, {self._input: rows})[0]
        return result


class SonicModel:
    """Without an encoder it can replay tokens only."""

    def __init__(self, folder: Path, device: str = "cpu", threads: int = 1) -> None:
        self.config_path = folder / CONFIG
        file, where = read_config(self.config_path, _File), str(self.config_path)
        self.token_size, self.modes = file.encoder.dimension, {mode.name: mode for mode in file.encoder.encoder_modes}

        def terms(listed: list[_Observation], known: dict[str, tuple[str, int]]) -> list[Term]:
            return lay_out([each.name for each in listed if each.enabled], known, self.token_size, where)

        encoder_terms = terms(file.encoder.encoder_observations, ENCODER_TERMS)
        self.decoder = Network(folder / DECODER, terms(file.observations, DECODER_TERMS), 29, device, threads)
        self.encoder = None
        if (folder / ENCODER).exists():
            self.encoder = Network(folder / ENCODER, encoder_terms, self.token_size, device, threads)
        self.files = [self.config_path, *(each.path for each in (self.encoder, self.decoder) if each)]

    def mode(self, name: str) -> Mode:
        if self.encoder is None:
            raise InputError(f"{self.config_path.parent} has no {ENCODER}, so it can only replay tokens.")
        if name not in self.modes:
            raise UnknownNameError("encoder mode", name, self.modes, where=str(self.config_path))
        listed = [term.name for term in self.encoder.terms]
        for term in self.modes[name].required_observations:
            if term not in listed:
                raise UnknownNameError(f"term of the mode {name}", term, listed, where=str(self.config_path))
        return self.modes[name]
