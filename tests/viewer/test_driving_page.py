"""Manual control in Chromium. One page serves all tests, and its robot stands stiffly whatever it is told."""

import json
import signal
import time
from types import SimpleNamespace

import pytest

from reenact.telemetry import Publisher
from reenact.trace import Trace
from support.commands import wait_until
from support.policies import term, write_deploy
from support.viewer import camera_position, figures, page_of, row, switch_to, viewing, wait_for_frames

RANGES = {"lin_vel_x": [-0.5, 0.6], "lin_vel_y": [-0.3, 0.3], "ang_vel_z": [-0.2, 0.2]}


@pytest.fixture(scope="module")
def driving(g1, tmp_path_factory):
    folder = tmp_path_factory.mktemp("driving")
    stiff = {"stiffness": [500.0] * 29, "damping": [10.0] * 29, "default_joint_pos": [0.0] * 29}
    stiff |= {"action": {"scale": [1e-6] * 29, "offset": [0.0] * 29}, "commands": {"base_velocity": {"ranges": RANGES}}}
    policy = write_deploy(folder / "policy", {"velocity_commands": term()}, 3, **stiff)
    Publisher(live := folder / "live.json", robot="g1", joint_names=[]).publish(joint_pos=[], episode=0, clock=0)
    arguments = "--drive", "--policy", policy, "--live", live, "--out", folder / "drives"
    with viewing(*arguments) as viewer, page_of(viewer.url, draws=False) as page:
        yield SimpleNamespace(page=page, viewer=viewer, live=live, out=folder / "drives")


def walk(page, key):
    """Gives the HUD's command while the key is held."""
    page.keyboard.down(key)
    command = wait_until(lambda: any(figures(page, "command")) and row(page, "command"))
    page.keyboard.up(key)
    wait_until(lambda: not any(figures(page, "command")))
    return command


def stand_up(page, press):
    starts = figures(page, "fall rate")[1]
    press()
    wait_until(lambda: figures(page, "fall rate")[1] == starts + 1)


def test_the_driving_keys_leave_the_camera_alone_in_train_live(driving):
    switch_to(page := driving.page, "TRAIN LIVE")
    row(page, "episode clock")
    wait_for_frames(page, 3)
    before = camera_position(page)
    for key in ("w", "e", "ArrowLeft"):
        page.keyboard.down(key)
    wait_for_frames(page, 3)
    for key in ("w", "e", "ArrowLeft"):
        page.keyboard.up(key)
    assert camera_position(page) == pytest.approx(before, abs=1e-3)


def test_samples_are_fresh_while_they_arrive_whatever_the_trainers_clock_says(driving):
    switch_to(page := driving.page, "TRAIN LIVE")
    sample = json.loads(driving.live.read_text())

    def shows_as_fresh(skew, clock):
        driving.live.write_text(json.dumps(sample | {"written": time.time() + skew, "clock": clock}))
        return figures(page, "episode clock") == [clock] and not page.locator("#reenact.stale").count()

    wait_until(lambda: shows_as_fresh(-3600, 1))
    wait_until(lambda: shows_as_fresh(3600, 2))
    page.locator("#reenact.stale #alert", has_text="stale").wait_for()


def test_the_hud_shows_the_command_within_the_policys_ranges(driving):
    switch_to(page := driving.page, "MANUAL CONTROL")
    assert walk(page, "a") == "+0.00 +0.30 +0.00 (manual, at the policy's limit)"


def test_no_drive_is_lost_to_space_to_stand_up_to_a_failed_save_or_to_the_viewers_end(driving):
    switch_to(page := driving.page, "MANUAL CONTROL")
    button = page.get_by_role("button", name="Stand up")
    walk(page, "a")
    stand_up(page, button.click)
    starts = figures(page, "fall rate")[1]
    page.keyboard.press("Space")
    button.press("Space")
    walk(page, "w")
    assert figures(page, "fall rate")[1] == starts
    stand_up(page, lambda: button.press("Enter"))
    walk(page, "s")
    driving.out.touch()
    page.get_by_role("button", name="Save drive").click()
    wait_until(lambda: row(page, "previous drive").endswith("not saved (and 2 before it)"))
    driving.out.unlink()
    page.get_by_role("button", name="Save previous drive").click()
    wait_until(lambda: row(page, "saved").endswith("episode_0"))
    driving.viewer.process.send_signal(signal.SIGTERM)
    driving.viewer.process.wait(60)
    commands = [
        {tuple(each.action.signals["velocity"]) for each in Trace(folder).commands()} - {(0, 0, 0)}
        for folder in sorted(driving.out.glob("episode_*"))
    ]
    assert commands == [{(-0.5, 0, 0)}, {(0, 0.3, 0)}, {(0.6, 0, 0)}]
