"""The hub's client reads its address on import, so each run is a process of its own against a mock on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from support.datasets import write_lerobot
from support.simple import write_simple

COMMIT = "c0ffee" + "0" * 34
READ = """
import os, sys
from reenact.datasets import load_episode, open_reader
from reenact.errors import InputError
from reenact.settings import DatasetSettings
for name in sys.argv[2:]:
    try:
        settings = DatasetSettings(dataset=name)
        episode = load_episode(open_reader(settings), int(sys.argv[1]), settings)
        print(["token"] * bool(episode.tokens) if os.environ.get("SHOW") == "tracks" else episode.frames)
    except InputError as error:
        print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.asked.append(path)
        # Each tag serves a folder of its own, as a commit of its own.
        commits = {tag: hashlib.sha1(tag.encode()).hexdigest() for tag in self.server.tags}
        tag = next((tag for tag, commit in commits.items() if {tag, commit} & set(path.split("/"))), None)
        root, self.commit = self.server.tags.get(tag, self.server.root), commits.get(tag, COMMIT)
        files = {file.relative_to(root).as_posix(): file for file in root.rglob("*") if file.is_file()}
        name = "/".join(path.split("/")[6:])
        if "/lab/picks" not in path:
            self.answer(404, b"", "RepoNotFound")
        elif "/revision/" in path and not tag and not path.endswith(("/main", COMMIT)):
            self.answer(404, b"", "RevisionNotFound")
        elif path.endswith("/refs"):
            tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": each} for tag, each in commits.items()]
            main = {"name": "main", "ref": "refs/heads/main", "targetCommit": COMMIT}
            self.answer(200, json.dumps({"branches": [main], "tags": tags, "converts": []}).encode())
        elif "/tree/" in path:
            folder = "/".join(path.split("/")[7:])
            tree = [{"type": "file", "path": each, "size": 1, "oid": "0"} for each in files if each.startswith(folder)]
            self.answer(200, json.dumps(tree).encode())
        elif path.startswith("/api/"):
            self.answer(200, json.dumps({"id": "lab/picks", "sha": self.commit}).encode())
        elif name in files:
            self.server.downloaded.add(name)
            self.answer(200, files[name].read_bytes())
        else:
            self.answer(404, b"", "EntryNotFound")

    do_HEAD = do_GET

    def answer(self, status, body, error=""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", self.commit)
        self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root, server.tags, server.asked, server.downloaded = tmp_path / "served", {}, [], set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def read(hub, index, *names, **variables):
    home = hub.root.parent
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGGING"))}
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(home / "cache")}
    environment |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1", **variables}
    command = [sys.executable, "-c", READ, str(index), *names]
    result = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


@pytest.mark.parametrize(
    ("version", "needed"),
    [
        ("v2.1", {"meta/episodes.jsonl", "data/chunk-000/episode_000001.parquet"}),
        ("v3.0", {"meta/episodes/chunk-000/file-000.parquet", "data/chunk-000/file-000.parquet"}),
    ],
)
def test_only_the_needed_files_are_downloaded_and_they_serve_offline(hub, version, needed):
    write_lerobot(hub.root, version)
    assert read(hub, 1, "lab/picks", "hf://datasets/lab/picks@main") == ["20", "20"]
    assert hub.downloaded == {"meta/info.json", *needed}
    snapshot = hub.root.parent / f"cache/hub/datasets--lab--picks/snapshots/{COMMIT}"
    hub.asked.clear()
    assert read(hub, 1, "lab/picks", str(snapshot), HF_HUB_OFFLINE="1") == ["20", "20"]
    assert not hub.asked


@pytest.mark.parametrize(
    ("tags", "taken"),
    [(("v2.1", "v3.0", "v3.1", "paper"), "v3.0"), (("v2.0", "v2.1"), "v2.1"), (("paper",), "main")],
)
def test_the_revision_is_the_version_tag_as_in_lerobot_and_offline_too(hub, tmp_path, tags, taken):
    frames = {ref: 10 + number for number, ref in enumerate(("main", *tags))}
    hub.tags = {tag: tmp_path / tag for tag in tags}
    for ref, count in frames.items():
        write_lerobot(hub.tags.get(ref, hub.root), lengths={0: count})
    for variables in ({}, {"HF_HUB_OFFLINE": "1"}):
        assert read(hub, 0, "lab/picks@main", "lab/picks", **variables) == [str(frames["main"]), str(frames[taken])]


def test_a_download_of_main_serves_offline_although_the_dataset_has_a_tag(hub):
    write_lerobot(hub.root, lengths={0: 12})
    hub.tags = {"v3.0": hub.root}
    assert read(hub, 0, "lab/picks@main") == read(hub, 0, "lab/picks", HF_HUB_OFFLINE="1") == ["12"]


def test_an_unknown_revision_and_a_format_that_is_not_read_are_named(hub):
    (hub.root / "1.0.0").mkdir(parents=True)
    (hub.root / "1.0.0/picks-train.tfrecord-00000-of-00001").write_bytes(b"records")
    revision, format = read(hub, 0, "lab/picks@v9", "lab/picks")
    assert "has no revision 'v9'" in revision and "holds an RLDS dataset" in format


def test_simples_recording_is_known_for_one_on_first_use(hub):
    write_simple(hub.root)
    assert read(hub, 0, "lab/picks", SHOW="tracks") == ["['token']"]


def test_an_unknown_id_and_a_missing_file_are_named(hub):
    write_lerobot(hub.root)
    (hub.root / "data/chunk-000/episode_000000.parquet").unlink()
    unknown, missing = read(hub, 0, "lab/pick", "lab/picks")
    assert "lab/pick: no such file or folder, and the Hugging Face hub gives no such dataset" in unknown
    assert "episode_000000.parquet: no such file" in missing


def test_a_mistyped_path_is_not_looked_for_on_the_hub(hub):
    hub.root.mkdir()
    names = ["served/pick", "motions/walk.csv", "./lab/picks", "picks", "a/b/c", "/lab/picks"]
    assert ["no such file or folder." in line for line in read(hub, 0, *names)] == [True] * len(names)
    assert not hub.asked
