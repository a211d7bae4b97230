import pytest

from reenact import InputError
from reenact.scenes.config import load_scene_config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("objects: {can: {shape: CYLINDER}}", "unknown value 'CYLINDER'. Did you mean 'cylinder'"),
        ("objects: {can: {masss: 1}}", "unknown key 'masss'. Did you mean 'mass'"),
        ("success: {task: {objet: can}}", "Did you mean 'object'"),
        ("start:\xa0[0, 0]\nfirm_contacts: true", "no-break spaces"),
    ],
)
def test_a_slip_in_a_yaml_file_is_named(tmp_path, text, message):
    (tmp_path / "scene.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_scene_config(str(tmp_path / "scene.yaml"))
