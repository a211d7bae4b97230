"""A SONIC model: its two networks, and the layout of their inputs."""

from dataclasses import replace
from pathlib import Path

import msgspec

from reenact.config import read_config
from reenact.control.policy import Block, PolicySpec
from reenact.control.policy.actors import Actor, actor_of
from reenact.control.policy.network import open_network
from reenact.control.sonic.joints import sonic_joints
from reenact.control.sonic.layout import ENCODER_TERMS, InputField, decoder_terms, lay_out
from reenact.control.sonic.weights import CONFIG, DECODER, ENCODER
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of

# NVIDIA's models are told apart by the width of their encoder's input.
_VERSIONS = {1751: "v1_1", 1762: "release", 1247: "low_latency"}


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


class SonicModel:
    """SONIC's encoder and decoder. Without an encoder, the model can only replay tokens."""

    def __init__(self, folder: Path, device: str = "cpu", threads: int = 1) -> None:
        self.folder, self.config_path = folder, folder / CONFIG
        file, where = read_config(self.config_path, _File), str(self.config_path)
        self.token_size, self.modes = file.encoder.dimension, {mode.name: mode for mode in file.encoder.encoder_modes}
        self.encoder_entries = lay_out(_enabled(file.encoder.encoder_observations), ENCODER_TERMS, where)
        decoder_entries = lay_out(_enabled(file.observations), decoder_terms(self.token_size), where)
        self.version = _VERSIONS.get(_width(self.encoder_entries))
        """The NVIDIA model with the same input layout, if any."""
        self.name = self.version or folder.resolve().name

        self.decoder = _network(folder / DECODER, _width(decoder_entries), 29, device, threads)
        self.encoder = None
        if (folder / ENCODER).exists():
            self.encoder = _network(folder / ENCODER, _width(self.encoder_entries), self.token_size, device, threads)
        self.weights = {CONFIG: sha256_of(self.config_path)} | (self.encoder.weights if self.encoder else {})
        self.weights |= self.decoder.weights
        blocks = tuple(entry.for_decoder() for entry in decoder_entries)
        self.decoder_spec = PolicySpec(
            network=folder / DECODER, source=where, joints=sonic_joints(), observation=blocks, history_start="zeros"
        )

    def encoder_spec(self, mode_name: str) -> PolicySpec:
        if self.encoder is None:
            raise InputError(f"{self.folder} has no {ENCODER}, so it can only replay tokens.")
        if mode_name not in self.modes:
            raise UnknownNameError("encoder mode", mode_name, self.modes, where=str(self.config_path))
        mode, listed = self.modes[mode_name], [entry.name for entry in self.encoder_entries]
        for term in mode.required_observations:
            if term not in listed:
                raise UnknownNameError(f"term of the mode {mode_name}", term, listed, where=str(self.config_path))
        terms = tuple(entry.for_encoder(mode.mode_id, mode.required_observations) for entry in self.encoder_entries)
        return replace(self.decoder_spec, network=self.folder / ENCODER, observation=(Block(terms),))


def _enabled(listed: list[_Observation]) -> list[str]:
    return [each.name for each in listed if each.enabled]


def _width(entries: list[InputField]) -> int:
    return entries[-1].place.stop if entries else 0


def _network(path: Path, inputs: int, outputs: int, device: str, threads: int) -> Actor:
    actor = actor_of(open_network(path, device, threads), path)
    if (actor.inputs, actor.outputs) != (inputs, outputs):
        raise InputError(
            f"{path} maps {actor.inputs} values to {actor.outputs}, but its {CONFIG} describes "
            f"{inputs} to {outputs}. Take all three files from the same version of SONIC."
        )
    return actor
