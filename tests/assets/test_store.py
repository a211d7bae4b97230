import functools
import hashlib
import http.server
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from reenact.assets import blobs, catalog, download, store
from reenact.assets.catalog import Asset, Repository, Wheel
from reenact.errors import AssetError, InputError


@pytest.fixture
def world(tmp_path, monkeypatch):
    """An empty cache, and one asset each in a local package index and on a loopback stand-in for GitHub."""
    index, site = tmp_path / "index", tmp_path / "site/lab/arm/abc/meshes"
    index.mkdir()
    site.mkdir(parents=True)
    wheel = index / "toy_bot-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in {"toy/data/a.stl": "A", "toy/data/old.stl": "old", "toy/code.py": ""}.items():
            archive.writestr(name, text)
        archive.writestr("toy_bot-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy-bot\nVersion: 1.0\n")
        archive.writestr("toy_bot-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    (site / "b.stl").write_text("B")
    listing = subprocess.run(["sha256sum", "b.stl"], cwd=site, capture_output=True, check=True).stdout
    assets = {
        "toy": Asset(
            summary="a toy",
            licence="MIT",
            root="toy/data",
            files=("*.stl",),
            exclude=("old.*",),
            wheel=Wheel(requirement="toy-bot==1.0", sha256=(hashlib.sha256(wheel.read_bytes()).hexdigest(),)),
        ),
        "arm": Asset(
            summary="an arm",
            licence="none stated",
            redistributable=False,
            root="meshes",
            files=("b.stl",),
            github=Repository(name="lab/arm", revision="abc", sha256=hashlib.sha256(listing).hexdigest()),
        ),
    }
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(download, "GITHUB_FILES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(catalog, "catalog", lambda: assets)
        monkeypatch.setattr(blobs, "catalog", lambda: assets)
        monkeypatch.delenv("REENACT_ASSETS", raising=False)
        settings = {"REENACT_CACHE": tmp_path / "cache", "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": index, "no_proxy": "*"}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        yield tmp_path
        server.shutdown()


def test_first_use_fetches_through_the_users_index_and_names_the_licence(world, capsys):
    assert store.resolve("asset:toy/a.stl").read_text() == "A"
    assert [path.name for path in store.fetch("toy").glob("[!.]*")] == ["a.stl"]
    assert capsys.readouterr().err.count("Licence: MIT") == 1


def test_many_at_once_download_once(world, capsys):
    with ThreadPoolExecutor(4) as pool:
        assert {(folder / "b.stl").read_text() for folder in pool.map(store.fetch, ["arm"] * 4)} == {"B"}
    assert capsys.readouterr().err.count("Do not redistribute") == 1


def test_a_damaged_download_leaves_nothing_and_a_later_one_succeeds(world):
    (world / "site/lab/arm/abc/meshes/b.stl").write_text("damaged")
    with pytest.raises(AssetError, match="Cannot fetch arm.*damaged"):
        store.fetch("arm")
    assert not list((world / "cache/assets").rglob("*.stl"))
    (world / "site/lab/arm/abc/meshes/b.stl").write_text("B")
    assert store.resolve("asset:arm/b.stl").read_text() == "B"


def test_a_wheel_with_another_checksum_is_refused(world):
    with zipfile.ZipFile(next((world / "index").iterdir()), "a") as archive:
        archive.writestr("toy/data/extra.stl", "")
    with pytest.raises(AssetError, match="not the pinned file"):
        store.fetch("toy")


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_pack_fills_a_cache_with_no_network(world, monkeypatch, unpacked):
    store.pack(["toy", "arm"], mirror := world / "pack.tar.xz")
    if unpacked:
        (mirror := world / "folder").mkdir()
        subprocess.run(["tar", "xf", world / "pack.tar.xz"], cwd=mirror, check=True)
    (world / "site/lab/arm/abc/meshes/b.stl").unlink()
    next((world / "index").iterdir()).unlink()
    monkeypatch.setenv("REENACT_CACHE", str(world / "other"))
    with pytest.raises(AssetError, match="REENACT_ASSETS"):
        store.fetch("toy")
    monkeypatch.setenv("REENACT_ASSETS", str(mirror))
    assert [store.resolve(name).read_text() for name in ("asset:toy/a.stl", "asset:arm/b.stl")] == ["A", "B"]


def test_a_withheld_file_is_found_again_by_its_hash(world, monkeypatch):
    path = store.resolve("asset:arm/b.stl")
    name = blobs.intern(path)
    assert (name, blobs.withheld_by(path)) == (hashlib.sha256(b"B").hexdigest() + ".stl", "arm")
    monkeypatch.setenv("REENACT_CACHE", str(world / "other"))
    assert blobs.locate(name, asset="arm").read_text() == "B"


def test_a_reference_cannot_leave_its_asset(world):
    with pytest.raises(InputError, match="leaves"):
        store.resolve("asset:toy/../../secret")
