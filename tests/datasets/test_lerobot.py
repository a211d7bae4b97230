import contextlib
import hashlib
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reenact.datasets import describe_dataset, open_reader
from reenact.datasets.dataset import Location
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.errors import InputError
from reenact.settings import DatasetSettings
from support.datasets import ARM_NAMES, arm_state, load, write_lerobot

FIRST = "data/chunk-000/episode_000000.parquet"


def describe(path):
    return describe_dataset(open_reader(settings := DatasetSettings(dataset=str(path))), settings)


@pytest.mark.parametrize(("version", "group"), [("v2.0", None), ("v2.1", None), ("v3.0", None), ("v3.0", 7)])
def test_each_episode_is_read_despite_gaps_in_their_numbers(tmp_path, version, group):
    lengths = {0: 30, 4: 20, 5: 12, 9: 25}
    root = write_lerobot(tmp_path / "mes données", version, lengths, row_group_size=group)
    for index, frames in lengths.items():
        episode = load(root, index)
        assert (episode.index, episode.joint_names, episode.task) == (index, ARM_NAMES, f"task {index % 2}")
        assert_array_equal(episode.joint_pos, arm_state(index, frames))
        assert_array_equal(episode.time, np.arange(frames) / 30)
    assert_array_equal(load(root, 4, source="action").joint_pos, arm_state(4, 20) / 2)
    with pytest.raises(InputError, match="no episode 1. Choose from: 0,4-5,9"):
        load(root, 1)


def test_an_episode_deep_in_a_large_file_is_found(tmp_path):
    root = write_lerobot(tmp_path, "v3.0", dict.fromkeys(range(40), 1000))
    assert_array_equal(load(root, 16).joint_pos, arm_state(16, 1000))


def test_the_real_g1_dataset_has_its_published_size_and_values(samples):
    root = samples / "lerobot_g1_inspire"
    summary = describe(root)
    assert [summary[key] for key in ("format", "episodes", "frames", "notes")] == ["lerobot", 100, 35_965, []]
    episode = load(root)
    assert episode.joint_names[0] == "kLeftShoulderPitch"
    assert_array_equal(episode.joint_pos, pq.read_table(root / FIRST)["observation.state"].to_pylist())
    assert episode.inputs[FIRST] == hashlib.sha256((root / FIRST).read_bytes()).hexdigest()


def test_the_store_gives_any_column_and_a_tools_own_metadata(samples):
    root = samples / "handumi_derived"
    store = LeRobotStore(Location("handumi", root), DatasetSettings())
    rows = pq.read_table(root / "data/chunk-000/file-000.parquet", filters=[("episode_index", "=", 3)])
    _, columns = store.read(3, ["action", "index"])
    assert_array_equal(columns["action"], rows["action"].to_pylist())
    assert_array_equal(columns["index"][:, 0], rows["index"].to_pylist())
    assert store.metadata.raw_info["handumi"]["recording_device"] == "pico"


@pytest.mark.parametrize(
    "names",
    [[list(ARM_NAMES)], {"motors": list(ARM_NAMES)}, {"kRightElbow": 2, "kLeftShoulderPitch": 0, "kLeftElbow": 1}],
)
def test_names_may_be_nested(tmp_path, names):
    root = write_lerobot(tmp_path, info={"features": {"observation.state": {"dtype": "float32", "names": names}}})
    assert load(root).joint_names == ARM_NAMES


def test_metadata_saved_on_windows_is_read(tmp_path):
    root = write_lerobot(tmp_path)
    for path in (root / "meta").iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert_array_equal(load(root, 2).joint_pos, arm_state(2, 25))


def test_totals_that_disagree_with_the_files_are_noted(tmp_path):
    root = write_lerobot(tmp_path, info={"total_episodes": 7})
    pq.write_table(pq.read_table(root / FIRST)[:10], root / FIRST)
    (root / "data/chunk-000/episode_000002.parquet").rename(root / "data/chunk-000/episode_000008.parquet")
    episode = load(root)
    assert episode.frames == 10
    assert all(text in " ".join(episode.notes) for text in ("counts 7 episodes", "30 frames, but its file has 10"))
    assert all(text in " ".join(describe(root)["notes"]) for text in ("no data file: 2.", "episode_000008"))
    with pytest.raises(InputError, match="episode_000002.parquet: no such file"):
        load(root, 2)


def test_a_renamed_file_goes_by_its_name(tmp_path):
    root = write_lerobot(tmp_path)
    (root / "data/chunk-000/episode_000002.parquet").replace(root / FIRST)
    assert "calls itself episode 2" in " ".join(load(root).notes)


def test_an_episodes_own_file_is_found_in_another_chunk(tmp_path):
    root = write_lerobot(tmp_path, info={"chunks_size": 1})
    episode = load(root, 2)
    assert_array_equal(episode.joint_pos, arm_state(2, 25))
    assert "but it is in data/chunk-000/episode_000002.parquet" in " ".join(episode.notes)
    assert describe(root)["notes"] == ["These episodes are in another folder than the metadata says: 1-2."]


def test_one_of_two_misplaced_files_of_one_name_is_not_chosen(tmp_path):
    root = write_lerobot(tmp_path, info={"chunks_size": 1})
    shutil.copytree(root / "data/chunk-000", root / "data/backup")
    with pytest.raises(InputError, match="no such file"):
        load(root, 2)


def test_shuffled_rows_are_sorted(tmp_path):
    root = write_lerobot(tmp_path, edit=lambda columns: columns.update({k: v[::-1] for k, v in columns.items()}))
    assert_array_equal(load(root).joint_pos, arm_state(0, 30))


def with_timestamps(tmp_path, stamps):
    return write_lerobot(tmp_path, lengths={0: len(stamps)}, edit=lambda columns: columns.update(timestamp=stamps))


EVEN = np.arange(30) / 30


def test_jitter_gives_way_to_the_stated_rate(tmp_path):
    episode = load(with_timestamps(tmp_path, 1.7e9 + EVEN + np.random.default_rng(0).uniform(-0.005, 0.005, 30)))
    assert_array_equal(episode.time, EVEN)
    assert "jitter" in " ".join(episode.notes)


def test_dropped_frames_keep_their_gap(tmp_path):
    stamps = np.delete(EVEN, [10, 11])
    episode = load(with_timestamps(tmp_path, stamps))
    assert_allclose(episode.time, stamps)
    assert "100 ms, to frame 10" in " ".join(episode.notes)


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (np.r_[EVEN[:10], EVEN[9:29]], "frame 10: .* repeats"),
        (np.r_[EVEN[:20], EVEN[:10]], "frame 20: .* goes back"),
        (np.r_[EVEN[:20], EVEN[20:] + 5], "frame 20: 5.03 s have no frames"),
        (np.r_[EVEN[:29], np.nan], "frame 29: the timestamp is nan"),
        (EVEN * 1000, "contradicts its 30 frames"),
    ],
)
def test_broken_timestamps_are_refused_until_a_rate_is_given(tmp_path, stamps, message):
    root = with_timestamps(tmp_path, stamps)
    with pytest.raises(InputError, match=f"episode 0.*{message}.*--source-fps 30"):
        load(root)
    assert_array_equal(load(root, source_fps=30.0).time, EVEN)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ([[0.0, None, 0.0]] * 30, "frame 0: kLeftElbow is NaN"),
        ([[0.0] * 3] * 28 + [[0.0] * 2, [0.0] * 4], "differ in length"),
        ([[0.0] * 3] * 29 + [None], "missing"),
        ([[0.0] * 4] * 30, "3 names for the 4 values"),
        (["text"] * 30, "not numbers"),
    ],
)
def test_a_faulty_column_is_refused(tmp_path, state, message):
    root = write_lerobot(tmp_path, lengths={0: 30}, edit=lambda c: c.update({"observation.state": pa.array(state)}))
    with pytest.raises(InputError, match=message):
        load(root)


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"codebase_version": "v1.6"}, "v1.6 is not read"),
        ({"fps": "fast"}, "fps"),
        ({"fps": 0}, "rate of 0"),
        ({"features": {"observation.states": {"dtype": "float32"}}}, "only: observation.states"),
        ({"data_path": "../outside.parquet"}, "leaves the dataset's folder"),
        ({"data_path": "/outside.parquet"}, "leaves the dataset's folder"),
        ({"data_path": "{episode_index.real}"}, "cannot fill in"),
        ({"data_path": "{episode_index:0999999999d}"}, "cannot fill in"),
    ],
)
def test_faulty_metadata_is_refused(tmp_path, info, message):
    with pytest.raises(InputError, match=message):
        load(write_lerobot(tmp_path, info=info))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (FIRST, lambda content: content[:-50], "cut off"),
        (FIRST, lambda content: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("meta/info.json", lambda content: content[:-50], "not valid JSON"),
        ("meta/info.json", lambda content: b"[" * 100_000, "not valid JSON"),
        ("meta/info.json", lambda content: content.replace(b'"fps"', b'"FPS"'), "Should 'FPS' be 'fps'"),
        ("meta/info.json", lambda content: content.replace(b'"fps"', b'"fps": 5, "fps"'), "given twice"),
        ("meta/episodes.jsonl", lambda content: content[:-9], "line 3"),
        ("meta/episodes.jsonl", lambda content: content.replace(b'index": 1', b'index": 0'), "episode 0 twice"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, change, message):
    path = write_lerobot(tmp_path) / name
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load(tmp_path)


def test_a_damaged_footer_gives_a_result_or_an_input_error(tmp_path):
    path = write_lerobot(tmp_path, lengths={0: 4}) / FIRST
    content = path.read_bytes()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    for place in range(footer, footer + 400):
        path.write_bytes(content[:place] + bytes([content[place] ^ 2]) + content[place + 1 :])
        with contextlib.suppress(InputError):
            assert load(tmp_path).joint_names == ARM_NAMES


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    root = write_lerobot(tmp_path / "dataset")
    (root / FIRST).symlink_to((root / FIRST).rename(tmp_path / "outside.parquet"))
    with pytest.raises(InputError, match="link that leaves"):
        load(root)
