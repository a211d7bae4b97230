"""What an ament_python package needs beyond pyproject.toml: its nodes under lib/, and its files under share/."""

from pathlib import Path

from setuptools import setup


def shared(*folders: str) -> list[tuple[str, list[str]]]:
    files = [path for folder in folders for path in sorted(Path(folder).rglob("*"))]
    return [(f"share/reenact/{path.parent}", [str(path)]) for path in files if path.is_file() and path.suffix != ".pyc"]


setup(
    python_requires=">=3.12,<3.13",
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/reenact"]),
        ("share/reenact", ["package.xml"]),
        ("lib/reenact", sorted(map(str, Path("nodes").iterdir()))),
        *shared("launch", "config", "urdf"),
    ],
)
