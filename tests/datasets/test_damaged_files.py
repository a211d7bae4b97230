import pytest

from support.damage import DATASETS, ROUNDS, check_damaged


@pytest.mark.parametrize("seeds", ROUNDS)
@pytest.mark.parametrize("kind", DATASETS)
def test_a_damaged_file_gives_finite_numbers_or_an_input_error(tmp_path, kind, seeds):
    check_damaged(*DATASETS[kind](tmp_path), seeds)
