import json
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from reenact.telemetry import Publisher
from reenact.trace import Trace
from support.browser import LAPTOP, PHONE, browser, chromium
from support.commands import REENACT, wait_until
from support.viewer import figures, hold_pad, page_of, row, switch_to, viewing

KEEPS_FOUR_SECONDS = "import reenact.viewer.drive as drive; drive.KEPT_SECONDS = 4; import reenact.__main__"


@pytest.fixture(scope="module", autouse=True)
def _one_chromium():
    with chromium():
        yield


@pytest.fixture(scope="module")
def training(g1, tmp_path_factory):
    """A page with a drive, whose ten minutes are four seconds, and a trainer on the tile that lies 8 m off."""
    folder = tmp_path_factory.mktemp("training")
    live = Publisher(folder / "live.json", robot="g1", joint_names=g1.joint_names)
    live.report(iteration=7, value_loss=195.0, reward=1234.0)
    pose = {"root_pose": (41, 0.5, 0.8, 1, 0, 0, 0), "joint_pos": g1.home}
    publish = partial(live.publish, **pose, episode=0, clock=0, terrain="forward_box", origin=(40, 0, 0))
    publish()
    arguments = "--drive", "--live", folder / "live.json", "--out", folder / "drives", "--max-speed", 0.4
    program = [sys.executable, "-c", KEEPS_FOUR_SECONDS]
    with viewing(*arguments, program=program) as viewer, page_of(viewer.url, draws=False) as page:
        yield SimpleNamespace(page=page, publish=publish)


def saved_speeds(page, name):
    """The forward commands in the trace that a row of the HUD names."""
    folder = wait_until(lambda: "episode_" in (text := row(page, name)) and text).partition(" (")[0]
    return [each.action.signals["velocity"][0] for each in Trace(folder).commands()]


def drawn_pose(page):
    """Of every body, as three.js has it."""
    return page.evaluate("""Object.entries(window.__viserMutable.nodeRefFromName)
        .filter(([name, node]) => node && /^.world.robot.\\d+$/.test(name))
        .map(([, node]) => node.position.toArray())""")


def test_scrubbing_and_a_click_on_the_plot_change_the_pose(dance):
    with viewing(dance) as viewer, page_of(viewer.url, draws=False) as page:
        row(page, "time")
        page.get_by_role("button", name="Pause").click()
        page.get_by_role("button", name="Play").wait_for()
        page.get_by_role("slider").press("Home")
        wait_until(lambda: figures(page, "time")[0] == 0)
        start = wait_until(lambda: drawn_pose(page))
        plot = page.locator("#plots .seeks")
        plot.click(position={"x": 0.75 * plot.bounding_box()["width"], "y": 20})
        wait_until(lambda: abs(figures(page, "time")[0] - 6) < 0.1)
        wait_until(lambda: drawn_pose(page) != start)
        assert drawn_pose(page)[0] == pytest.approx(figures(page, "position"), abs=0.011)


@pytest.mark.slow
def test_the_robot_walks_the_way_of_the_pad_and_keys_and_stops_when_they_are_let_go(tmp_path):
    with viewing("--drive", "--out", tmp_path) as viewer:
        with page_of(viewer.url) as page:
            row(page, "command")
            hold_pad(page, 0, 0.6)
            wait_until(lambda: figures(page, "position")[0] > 0.8)
            assert abs(figures(page, "position")[1]) < 0.4
            page.mouse.up()
            wait_until(lambda: row(page, "command") == "+0.00 +0.00 +0.00 (manual)")
            wait_until(lambda: max(map(abs, figures(page, "body velocity"))) < 0.02)
            y = figures(page, "position")[1]
            page.keyboard.down("a")
            wait_until(lambda: figures(page, "position")[1] > y + 0.5)
        # That browser has gone with its key still down.
        with page_of(viewer.url) as page:
            assert row(page, "command") == "+0.00 +0.00 +0.00 (manual)"


@pytest.mark.slow
def test_train_live_mirrors_a_real_trainer_and_gives_the_drive_back(tmp_path):
    run = tmp_path / "run"
    command = [*REENACT, "train", "--out", run, "--num-envs", "2", "--threads", "1", "--minutes", "5"]
    with subprocess.Popen(command) as trainer:
        try:
            with viewing("--drive", "--live", run / "live.json") as viewer, page_of(viewer.url) as page:
                wait_until((run / "live.json").exists, 180)
                place = figures(page, "position")
                page.get_by_role("button", name="MANUAL CONTROL").click()
                assert row(page, "task") == json.loads((run / "live.json").read_text())["task"]
                clock = row(page, "episode clock")
                wait_until(lambda: row(page, "episode clock") != clock and figures(page, "sample age")[0] < 5)
                assert figures(page, "train value loss")[0] > 0
                assert page.locator("#pad").evaluate("pad => getComputedStyle(pad).opacity") == "0.25"
                page.get_by_role("button", name="TRAIN LIVE").click()
                row(page, "tracking score")
                assert figures(page, "position") == pytest.approx(place, abs=0.05)
        finally:
            trainer.kill()


@pytest.mark.slow
@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_html_shows_as_text_and_the_page_fits_the_screen(g1, tmp_path, size):
    task = '<img src=x onerror="window.ran=1"><b>lift</b>'
    live = Publisher(tmp_path / "live.json", robot="g1", joint_names=g1.joint_names, task=task)
    live.report(iteration=1, value_loss=1)
    live.publish(joint_pos=g1.home, episode=0, clock=0)
    with (
        viewing(tmp_path, "--rendered", "--out", tmp_path / "drives") as viewer,
        browser(f"{viewer.url}/?fixedDpr=0.25", size) as page,
    ):
        assert row(page, "task") == task
        assert page.locator("#hud img, #hud b").count() == 0
        assert page.evaluate("window.ran") is None
        wait_until(lambda: page.evaluate("picture.naturalWidth"))
        shown = "[picture.naturalWidth, picture.naturalHeight, getComputedStyle(picture).objectFit]"
        assert page.evaluate(shown) == [960, 540, "contain"]
        page.get_by_role("button", name="TRAIN LIVE").click()
        page.locator("#pad").click()
        wait_until(lambda: "manual" in row(page, "command"))
        for part in ("#hud", "#pad", "#mode", "#plots", "#rendered"):
            box = page.locator(part).bounding_box()
            assert 0 <= box["x"] <= size[0] - box["width"], part
            assert 0 <= box["y"] <= size[1] - box["height"], part


def test_a_walk_outlives_the_ten_minutes_that_are_kept_and_stand_up(training):
    switch_to(page := training.page, "MANUAL CONTROL")
    page.keyboard.down("w")
    assert max(saved_speeds(page, "saved earlier")) == pytest.approx(0.4)
    page.get_by_role("button", name="Save drive").click()
    wait_until(lambda: row(page, "saved").endswith(" s)"))
    saved, horizon = row(page, "saved"), row(page, "horizon")
    wait_until(lambda: row(page, "horizon") != horizon)
    page.get_by_role("button", name="Stand up").click()
    assert row(page, "previous drive").endswith("s, not saved")
    page.keyboard.up("w")
    page.get_by_role("button", name="Save previous drive").click()
    wait_until(lambda: row(page, "saved") != saved)
    assert max(saved_speeds(page, "saved")) == pytest.approx(0.4)


def test_train_live_cannot_stand_the_hidden_drive_up_and_measures_from_its_tile(training):
    switch_to(page := training.page, "TRAIN LIVE")
    wait_until(page.get_by_role("button", name="Stand up").is_disabled)
    assert figures(page, "position") == [1, 0.5, 0.8]


def test_a_dead_trainers_figures_are_marked_as_stale_in_both_modes(training):
    page = training.page
    wait_until(lambda: training.publish() or row(page, "train reward") == "1234")
    for mode in ("MANUAL CONTROL", "TRAIN LIVE"):
        switch_to(page, mode)
        wait_until(lambda: row(page, "train reward") == "1234 (stale)")
        assert page.locator("#plots figcaption > *").first.inner_text() == "Value loss (stale)"
        assert page.locator("#reenact.stale").count() == (mode == "TRAIN LIVE")
    assert page.locator("#plots small").inner_text() == "at most 195"
