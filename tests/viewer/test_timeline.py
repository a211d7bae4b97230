"""Playback in Chromium. Most tests share one page, of an audit of two small arms beside a longer run."""

import io
import re
import shutil
import signal
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import reenact
from reenact.paths import share_dir
from support.browser import PHONE, chromium
from support.commands import report_of, wait_until
from support.swing import ARM, ELBOW, POST, write_swing
from support.viewer import SMALL, choose, figures, node, page_of, red_meshes, row, viewing


@pytest.fixture(scope="module", autouse=True)
def _one_chromium():
    with chromium():
        yield


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """Episode 0 is damaged on the arm `a`. Episode 1 passes the elbow's limit by 0.2 rad and meets the post."""
    folder = tmp_path_factory.mktemp("audited")
    (folder / "motions").mkdir()
    for name, text in (("a.xml", ARM), ("b.xml", ARM), ("post.yaml", POST)):
        (folder / name).write_text(text)
    for number, amplitude in enumerate((0.1, 1.2)):
        write_swing(folder / f"motions/{number}.csv", 2, amplitude)
    settings = {"controller": "kinematic", "scene": folder / "post.yaml"}
    reenact.audit(folder / "motions", robot=f"{folder}/a.xml,{folder}/b.xml", out=folder / "audit", **settings)
    longer = write_swing(folder / "longer.csv", 4, 0.2)
    reenact.replay(longer, robot=str(folder / "a.xml"), out=folder / "longer", **settings)
    (folder / "audit/a/episode_0/trace/trace_0.mcap").unlink()
    with viewing(folder / "audit", "--beside", folder / "longer") as viewer, page_of(viewer.url) as page:
        first = page.get_by_role("combobox", name="Episode").input_value()
        yield SimpleNamespace(page=page, first=first, report=report_of(folder / "audit/a/episode_1"))


@pytest.fixture
def page(audited):
    """Paused at the start of episode 1 on `a`."""
    page = audited.page
    if page.get_by_role("combobox", name="Episode").input_value() != "1, a":
        choose(page, "Episode", "1, a")
    wait_until(lambda: row(page, "episode") == "1" and page.locator("#lanes button").count())
    page.get_by_role("slider").press("Home")
    wait_for_time(page, 0)
    return page


def wait_for_time(page, time, within=0.001):
    wait_until(lambda: abs(figures(page, "time")[0] - time) < within, explain=lambda: row(page, "time"))


@pytest.mark.slow
def test_the_error_at_the_cursor_the_target_and_the_nearby_paths_of_a_tool_out_of_reach(samples, tmp_path):
    [folder] = reenact.replay(samples / "handumi_derived", robot="piper", episode=4, out=tmp_path)
    worst, reference = report_of(folder)["findings"][0], reenact.Trace(folder).reference()
    mm = round(1000 * np.linalg.norm(reference.targets["left"][800, :3] - reference.achieved["left"][800, :3]))
    assert (worst["subject"], worst["worst_time"], round(1000 * worst["value"])) == ("left tool", 16, mm) and mm == 197
    points = "node.getObjectByProperty('isLineSegments2', true).geometry.attributes.instanceStart.data.array"
    with viewing(folder) as viewer, page_of(viewer.url, draws=False) as page:
        page.get_by_role("button", name=f"reach left tool {mm} mm at 16.00 s").click()
        wait_for_time(page, 16)
        caption = re.sub(r"\s+", " ", page.locator("figcaption").inner_text())
        assert caption == f"Tool error of IK {mm} mm at most {mm} mm"
        assert row(page, "left tool") == f"{mm} mm from its target"
        for name, poses in (("/world/paths/target_0", reference.targets), ("/world/mark", reference.achieved)):
            wanted = pytest.approx(poses["left"][800, :3], abs=0.002)
            wait_until(lambda name=name, wanted=wanted: node(page, name, "node.position.toArray()") == wanted)
        near = pytest.approx(reference.targets["left"][775:825, :3].ravel(), abs=1e-5)
        wait_until(lambda: np.reshape(node(page, "/world/paths/0", f"[...{points}]"), (-1, 6))[:, :3].ravel() == near)


def test_a_trace_of_the_first_release_opens_and_the_page_says_when_the_viewer_has_ended(tmp_path):
    folder = shutil.copytree(share_dir() / "bags/format-1/episode_0", tmp_path / "episode_0")
    with viewing(folder) as viewer, page_of(viewer.url, draws=False) as page:
        page.locator("#plots output", has_text="rad").wait_for()
        assert ("not checked" in row(page, "result"), page.locator("#lanes button").count()) == (True, 0)
        page.locator("#lost").wait_for(state="hidden")
        viewer.process.send_signal(signal.SIGTERM)
        viewer.process.wait(30)
        page.get_by_text("The viewer has ended").wait_for()
        assert page.locator("#left").evaluate("it => getComputedStyle(it, '::before').content") == '"STALE"'


# These come last, since their page would take processor time from the others for as long as it is open.


def test_a_click_on_a_finding_pauses_at_its_worst_moment_and_marks_the_joint_or_the_pair(page, audited):
    findings = audited.report["findings"]
    assert [each["subject"] for each in findings] == ["fore / post", ELBOW]
    assert page.locator("#lanes button").nth(1).inner_text().startswith(f"limits {ELBOW} 0.2 rad at ")
    page.get_by_role("button", name="Play").click()
    page.get_by_role("button", name="Pause").wait_for()
    for number, links in ((0, 2), (1, 1)):
        page.locator("#lanes button").nth(number).click()
        wait_until(lambda number=number: row(page, "marked") == findings[number]["text"])
        page.get_by_role("button", name="Play").wait_for()
        wait_for_time(page, findings[number]["worst_time"], 0.011)
        wait_until(lambda links=links: red_meshes(page) == links)
    wait_until(lambda: node(page, "/world/mark", "node.position.toArray()") == pytest.approx([0.3, 0, 0.3]))
    page.keyboard.press("Escape")
    wait_until(lambda: red_meshes(page) == 0 and not node(page, "/world/mark", "true"))


def test_the_timeline_is_as_wide_as_the_page_places_the_findings_and_scrubs(page, audited):
    ruler = page.get_by_role("slider").bounding_box()
    assert ruler["width"] > 0.95 * SMALL[0]
    (start, end), *_ = audited.report["findings"][0]["ranges"]
    bar = page.locator("#lanes i").first.bounding_box()
    wanted = ruler["width"] * np.array([start, end - start]) / 4
    assert [bar["x"] - ruler["x"], bar["width"]] == pytest.approx(wanted, abs=2)
    page.mouse.move(ruler["x"] + 5, ruler["y"] + 5)
    page.mouse.down()
    for time in (1.01, 3.01):
        page.mouse.move(ruler["x"] + ruler["width"] * time / 4, ruler["y"] - 100)
        wait_for_time(page, time, 0.03)
    page.mouse.up()
    page.get_by_label("Time (s)").fill("1.5")
    page.keyboard.press("Enter")
    wait_for_time(page, 1.5)


def test_a_typed_time_before_the_start_gives_way_to_the_true_one(page):
    page.get_by_label("Time (s)").fill("-3")
    page.keyboard.press("Enter")
    assert page.get_by_label("Time (s)").input_value() == "0.00"


def test_time_cursor_and_steps_go_on_past_the_shorter_trace_and_both_results_show(page):
    assert (row(page, "result")[:17], row(page, "beside result")) == ("review: collision", "faithful")
    page.get_by_role("slider").press("End")
    wait_for_time(page, 4)
    for key, time in ((",", 3.98), (",", 3.96), (".", 3.98)):
        page.keyboard.press(key)
        wait_for_time(page, time)
    left = page.get_by_role("slider").evaluate(
        "it => parseFloat(getComputedStyle(it, '::after').left) / it.clientWidth"
    )
    assert left == pytest.approx(3.98 / 4, abs=0.003)
    assert row(page, "this ended") == "at 2.00 s"
    assert page.locator("#plots output").all_inner_texts() == ["ended", "0 rad"]


def test_the_keys_work_after_a_dropdown_is_used(page):
    choose(page, "Speed", "0.1×")
    for key, time in ((".", 0.02), (",", 0)):
        page.keyboard.press(key)
        wait_for_time(page, time)
    page.keyboard.press("Space")
    page.get_by_role("button", name="Pause").wait_for()
    assert page.get_by_role("combobox", name="Speed").input_value() == "0.1×"


def test_the_page_names_each_file_and_run_and_a_legend_tells_them_apart(page):
    assert (row(page, "file"), row(page, "beside file")) == ("1.csv", "longer.csv")
    assert row(page, "run").endswith("/audit/a") and row(page, "beside run").endswith("/longer")
    assert page.title().startswith("1.csv")
    names = page.locator("#legend li").all_inner_texts()
    assert names == [f"this: {row(page, 'run')}", f"beside: {row(page, 'beside run')}"]
    swatch = page.locator("#legend i").last.evaluate("it => it.style.background.replaceAll(' ', '')")
    assert swatch == node(page, "/world/beside", "node.getObjectByProperty('isMesh', true).material.color.getStyle()")


def test_tab_and_space_work_a_switch_and_after_a_click_on_one_space_still_plays(page):
    switch, is_shown = page.get_by_label("Paths", exact=True), partial(node, page, "/world/paths", "node.visible")
    page.get_by_label("Ghost").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    wait_until(lambda: is_shown() is False)
    assert not switch.is_checked() and figures(page, "time")[0] == 0
    page.get_by_text("Paths", exact=True).click()
    wait_until(is_shown)
    page.keyboard.press("Space")
    page.get_by_role("button", name="Pause").wait_for()
    assert switch.is_checked()


def test_an_audits_runs_open_and_the_dropdown_names_what_plays_when_one_is_refused(page, audited):
    assert audited.first == "0, b"
    choose(page, "Episode", "1, b")
    wait_until(lambda: row(page, "robot") == "b")
    choose(page, "Episode", "0, a")
    page.locator("#alert", has_text="is damaged").wait_for()
    wait_until(lambda: page.get_by_role("combobox", name="Episode").input_value() == "1, b")
    assert (row(page, "episode"), row(page, "robot")) == ("1", "b")
    choose(page, "Episode", "1, a")
    wait_until(lambda: row(page, "robot") == "a")


def test_there_is_a_floor_and_the_robot_casts_a_shadow_on_it(page):
    def grey():
        """The nearer half of the 3D view."""
        picture = page.screenshot(style="#reenact, .mantine-Paper-root {opacity: 0}")
        height = round(page.locator("#timeline").bounding_box()["y"])
        return np.array(Image.open(io.BytesIO(picture)).convert("L"), int)[height // 2 : height]

    [shaded] = wait_until(lambda: [view for view in [grey()] if 150 < np.median(view) < 240])  # The sky is white.
    page.get_by_label("Shadows").click()
    wait_until(lambda: not node(page, "/sun", "node.getObjectByProperty('isLight', true).castShadow"))
    wait_until(lambda: (grey() - shaded > 20).sum() > 200)
    lit = grey()
    page.get_by_label("Shadows").click()
    wait_until(lambda: (lit - grey() > 20).sum() > 200)


def test_on_a_phone_no_row_of_the_hud_is_cut_off_and_the_timeline_fits(page):
    page.locator("#lanes button").first.click()
    row(page, "marked")
    page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    try:
        cut_off = """all => all.filter((each) => each.scrollWidth > each.clientWidth + 1
            || each.scrollHeight > each.clientHeight + 1 || each.getBoundingClientRect().right > innerWidth)"""
        parts = page.locator("#hud, #hud dd:visible, #transport, #ruler, #lanes button")
        texts = partial(parts.evaluate_all, cut_off + ".map((each) => each.textContent)")
        wait_until(lambda: not texts(), explain=texts)
        assert page.locator("#hud").bounding_box()["height"] < PHONE[1] / 3
    finally:
        page.set_viewport_size({"width": SMALL[0], "height": SMALL[1]})
