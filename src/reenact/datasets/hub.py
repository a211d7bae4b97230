"""A dataset on the Hugging Face hub, whose files are downloaded one by one as they are needed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import HfApi, constants, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, RevisionNotFoundError
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.hf_api import RepoFile
from packaging.version import InvalidVersion, Version

from reenact.datasets.dataset import Location
from reenact.datasets.unsupported import refuse_by_names
from reenact.errors import InputError

PROBE_SECONDS = 3
_INFO = "meta/info.json"
_LEROBOT_FORMAT = Version("3.0")


@dataclass(frozen=True)
class HubLocation(Location):
    """`path` is the snapshot in the hub's cache. Its name is the commit, so that all files come from one."""

    repository: str
    online: bool

    @property
    def address(self) -> str:
        return f"hf://{self.repository}@{self.path.name}"

    @property
    def remedy(self) -> str:
        return "Delete it from the hub's cache, so that it is downloaded again. If that does not help, tell its author."

    def has(self, name: str) -> bool:
        return self.online or super().has(name)

    def file(self, name: str) -> Path:
        if not self.online:
            return self.path / self._inside(name)
        with _downloading(self.name, name):
            try:
                revision = self.path.name
                return Path(
                    hf_hub_download(self.repository, self._inside(name), repo_type="dataset", revision=revision)
                )
            except EntryNotFoundError as error:
                if not isinstance(error, HfHubHTTPError):
                    raise
                return self.path / name

    def names(self, folder: str) -> list[str]:
        if not self.online:
            return super().names(folder)
        with _downloading(self.name, folder):
            tree = HfApi().list_repo_tree(
                self.repository, folder, recursive=True, repo_type="dataset", revision=self.path.name
            )
            return sorted(entry.path for entry in tree if isinstance(entry, RepoFile))


def open_on_hub(name: str, repository: str, revision: str | None) -> HubLocation:
    """Open a dataset at `revision`, or else at the one that LeRobot would use. Offline, use the cached files."""
    problem = _probe(repository, revision)
    with _downloading(name, _INFO):
        revision = revision or _lerobots_revision(_cached_refs(repository) if problem else _refs(repository))
        try:
            info = hf_hub_download(
                repository, _INFO, repo_type="dataset", revision=revision, local_files_only=problem is not None
            )
        except (EntryNotFoundError, ValueError) as error:
            if not problem:
                tree = HfApi().list_repo_tree(repository, recursive=True, repo_type="dataset", revision=revision)
                refuse_by_names(name, (entry.path for entry in tree))
            absent = f"the dataset on the hub has no {_INFO}, so it is not LeRobot's. Download the file that you want."
            raise InputError(f"{name}: no such file or folder, and {problem or absent}") from error
    return HubLocation(name, Path(info).parents[1], repository, online=problem is None)


def _probe(repository: str, revision: str | None) -> str | None:
    """Return why the hub cannot be used, or None. A download would retry for minutes, even for a mistyped path."""
    try:
        HfApi().dataset_info(repository, revision=revision, timeout=PROBE_SECONDS, expand=["sha"])
    except RevisionNotFoundError:
        return f"the dataset on the hub has no revision {revision!r}. Name one of its tags, branches or commits."
    except HfHubHTTPError as error:
        return (
            f"the Hugging Face hub gives no such dataset (HTTP {error.response.status_code}). "
            "Check the path or the id; for a private dataset, run `hf auth login`."
        )
    except Exception as error:  # The hub's HTTP library, and so its errors, differ between versions.
        return f"the Hugging Face hub cannot be asked for it ({type(error).__name__}). Check the path or the network."
    return None


def _refs(repository: str) -> list[str]:
    refs = HfApi().list_repo_refs(repository, repo_type="dataset")
    return [ref.name for ref in (*refs.branches, *refs.tags)]


def _cached_refs(repository: str) -> list[str]:
    folder = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="dataset"), "refs")
    return [path.name for path in folder.glob("*")]


def _lerobots_revision(refs: Iterable[str]) -> str:
    """Return the tag or branch of the format's version, or `main` if there is none, as `get_safe_version` does.

    For a dataset that LeRobot refuses as too old or too new, return the revision that another release would use.
    """
    versions = {}
    for ref in sorted(refs):
        with suppress(InvalidVersion):
            versions[Version(ref)] = ref
    if _LEROBOT_FORMAT in versions:
        return versions[_LEROBOT_FORMAT]
    if known := [each for each in versions if (each.major, each.minor) <= _LEROBOT_FORMAT.release]:
        return versions[max(known)]
    return versions[min(versions)] if versions else "main"


@contextmanager
def _downloading(dataset: str, name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(
            f"{dataset}: cannot download {name} ({cause}). Check the network, the disk and your access, and run again."
        ) from error
