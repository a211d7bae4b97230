import pytest
from hypothesis import given
from hypothesis import strategies as st

from reenact.errors import InputError
from reenact.settings.episodes import format_episodes, select_episodes
from reenact.settings.graph import ReplayGraphSettings


@given(st.sets(st.integers(0, 40), min_size=1))
def test_a_formatted_selection_selects_the_same_episodes(episodes):
    assert select_episodes(format_episodes(list(episodes)), range(41), "data") == sorted(episodes)


def test_a_range_passes_over_numbers_that_the_dataset_lacks():
    assert select_episodes("9, 0-5,0", [0, 2, 5, 9], "data") == [9, 0, 2, 5]


@pytest.mark.parametrize("selection", ["-1", "3-1", "one", "0,", "0-999999999999", "1"])
def test_a_bad_selection_is_refused(selection):
    with pytest.raises(InputError, match="Write it as|Choose from: 0,2-3"):
        select_episodes(selection, [0, 2, 3], "data")


def test_text_becomes_typed_values():
    settings = ReplayGraphSettings.of(**{"rate": "1e-1", "pilot": "True", "episode": 3, "duration": ""})
    assert (settings.rate, settings.video.pilot, settings.data.episode, settings.data.duration) == (
        0.1,
        True,
        "3",
        None,
    )


@pytest.mark.parametrize(
    "given", [{"rate": "fast"}, {"rate": "nan"}, {"rate": -1}, {"render": "ofline"}, {"namespace": "my lab"}]
)
def test_a_bad_value_is_refused_by_name(given):
    with pytest.raises(InputError, match=next(iter(given))):
        ReplayGraphSettings.of(**given)
