"""Marks and lanes in Chromium, of an arm that a post holds back from its reference."""

import dataclasses

import numpy as np
import pytest

import reenact
from reenact.data import Finding
from support.commands import wait_until
from support.swing import ARM, ELBOW, POST, write_swing
from support.viewer import node, page_of, red_meshes, row, viewing


def finding(kind, subject, time=0.0, **more):
    when = {"worst_time": time, "ranges": ((time, time),)}
    return Finding(kind=kind, subject=subject, value=None, unit="", text=f"{kind} of {subject}", **when, **more)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The run is beside itself. A later judgement has added findings to its own."""
    folder = tmp_path_factory.mktemp("held")
    (folder / "arm.xml").write_text(ARM)
    (folder / "post.yaml").write_text(POST)
    settings = {"robot": str(folder / "arm.xml"), "scene": folder / "post.yaml", "controller": "pd"}
    [episode] = reenact.replay(write_swing(folder / "swing.csv", 2, 0.95), **settings, out=folder / "run")
    trace = reenact.Trace(episode)
    added = [finding("video", "fore"), finding("length", "recording"), finding("non_finite", "observation.state")]
    added += [finding("not_following", ELBOW), finding("foot_slide", "fore", 0.5, minor=True, related=("upper",))]
    trace.store_judgement(dataclasses.replace(trace.outcome, findings=(*trace.outcome.findings, *added)), {})
    with viewing(episode, "--beside", episode) as viewer, page_of(viewer.url, draws=False) as page:
        yield page


def mark(page, *words):
    lanes = page.locator("#lanes button")
    for word in words:
        lanes = lanes.filter(has_text=word)
    lanes.first.click()
    wait_until(lambda: lanes.first.get_attribute("aria-pressed") == "true")
    return lanes.first


def wait_for_red(page, **wanted):
    def counts():
        return {
            each: count for each in ("robot", "ghost", "beside", "beside_ghost") if (count := red_meshes(page, each))
        }

    wait_until(lambda: counts() == wanted, explain=counts)


def test_a_collision_of_the_reference_is_marked_on_the_ghost_even_if_that_is_switched_off(page):
    page.get_by_label("Ghost").uncheck()
    mark(page, "collision fore / post", "in the reference")
    wait_for_red(page, ghost=1, robot=1)  # The post does not move, so it has no ghost.
    assert node(page, "/world/ghost", "node.visible")
    angle = 0.95 * np.sin(np.pi * float(row(page, "time").split()[0]))
    middle_of_the_link = pytest.approx([0.3 + 0.1 * np.cos(angle), 0.1 * np.sin(angle), 0.3], abs=0.002)
    wait_until(lambda: node(page, "/world/mark", "node.position.toArray()") == middle_of_the_link)
    mark(page, "beside: collision fore / post", "in the reference")
    wait_for_red(page, beside_ghost=1, robot=1)
    mark(page, "collision fore / post", "in physics")
    wait_for_red(page, robot=2)
    wait_until(lambda: not node(page, "/world/ghost", "node.visible"))


def test_a_camera_a_feature_and_the_recording_mark_no_link(page):
    for words in ("video fore", "length recording", "non_finite observation.state"):
        mark(page, f"not_following {ELBOW}")
        wait_for_red(page, robot=1)
        mark(page, words)
        wait_for_red(page)


def test_a_minor_finding_is_grey_and_its_related_subjects_are_marked_with_it(page):
    lane = mark(page, "minor foot_slide fore", "with 1 related")
    wait_for_red(page, ghost=2)
    colour = "it => getComputedStyle(it).backgroundColor"
    assert lane.locator("i").evaluate(colour) != page.locator("#lanes i").first.evaluate(colour)
