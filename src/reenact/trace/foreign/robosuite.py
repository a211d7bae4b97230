"""The HDF5 demonstrations of robosuite, robomimic and LIBERO. States are imported, as actions would diverge."""

from pathlib import Path

from reenact.scenes.foreign.robosuite import RobosuiteFile
from reenact.settings import ImportSettings
from reenact.trace.foreign.recording import ImportedEpisode, QposColumns


class Robosuite:
    @staticmethod
    def recognises(path: Path) -> bool:
        return path.suffix.lower() in (".hdf5", ".h5") or (path / "demo.hdf5").is_file()

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self._file, self._settings = RobosuiteFile(path, settings.assets, settings.model), settings
        self.episodes = range(len(self._file.names))

    def read(self, episode: int) -> ImportedEpisode:
        file, settings = self._file, self._settings
        demo = file.read(episode, settings.source_fps)
        columns = QposColumns(demo.model)
        file.check_width(demo, episode, columns.nq, columns.nv)
        unused = settings.no_effect_notes("a demonstration has its own model and states", "robot", "hands", "topic")
        qpos, qvel = demo.states[:, : columns.nq], demo.states[:, columns.nq :][:, : columns.nv]
        return ImportedEpisode(
            path=file.path,
            episode=episode,
            scene=demo.model.scene,
            samples=zip(demo.time, map(columns.qpos, qpos), map(columns.qvel, qvel), strict=True),
            inputs=file.inputs | demo.model.inputs,
            task=file.task,
            notes=(*demo.notes, *unused),
        )
