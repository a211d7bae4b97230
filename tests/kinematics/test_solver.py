import mujoco
import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.spatial.transform import Rotation

from reenact.kinematics.collisions import Contacts
from reenact.kinematics.costs import ORIGIN, MarkerVectors, NoSliding, Posture, Smoothness, ToolPose, VectorTarget
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hand_tree import hand_tree
from reenact.kinematics.kernels.pose import PoseWeights
from reenact.kinematics.limits import AboveFloor, JointLimits, NonPenetration, SpeedLimit
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.solver import Convergence, Rows, TrajectorySolver
from reenact.kinematics.tree import Marker, Tool, tree_of
from reenact.robots import load_robot, with_followers

FRAMES = 3


def random_path(tree, frames=FRAMES):
    random = np.random.default_rng(0)
    joints = random.uniform(tree.lower[6:], tree.upper[6:], (frames, len(tree.lower) - 6))
    turns = Rotation.random(frames, rng=random).as_quat(scalar_first=True)
    return np.hstack([random.normal(size=(frames, 3)), turns, joints])


def stepped(path, step):
    turns = Rotation.from_rotvec(step[:, 3:6]) * Rotation.from_quat(path[:, 3:7], scalar_first=True)
    return np.hstack([path[:, :3] + step[:, :3], turns.as_quat(scalar_first=True), path[:, 7:] + step[:, 6:]])


def predicted(rows, step):
    """The change of each residual (R, M) by the Jacobians."""
    width = rows.jacobians.shape[2]
    return np.array(
        [jacobian @ step[t:].ravel()[:width] for t, jacobian in zip(rows.frames, rows.jacobians, strict=True)]
    )


@pytest.fixture(scope="module")
def whole(g1):
    """The G1's tree, and markers on a hand, on a foot and on the chest."""
    tree, at_zero = tree_of(g1, g1.joint_names, free_base=True)
    bodies = [g1.model.body(name).id for name in ("left_wrist_yaw_link", "right_ankle_roll_link", "torso_link")]
    return tree, [Marker(body, at_zero[body, :3] + (0.05, 0.02, -0.03), 0.01) for body in bodies]


@pytest.mark.parametrize("is_hand", [False, True])
def test_the_tree_places_links_as_mujoco_does_and_followers_follow(g1, is_hand):
    robot = hand_tree(load_robot("g1", "inspire"), "right").robot if is_hand else g1
    linkages, bodies = robot.hand.couplings if is_hand else {}, range(1, robot.model.nbody)
    tree, at_zero = tree_of(robot, robot.joint_names, free_base=True, couplings=linkages)
    path, leaders = random_path(tree), [name for name in robot.joint_names if name not in linkages]
    joints = with_followers(dict(zip(leaders, path[:, 7:].T, strict=True)), linkages)
    wanted = Kinematics(robot).poses(bodies, np.column_stack([joints[name] for name in robot.joint_names]), path[:, :7])
    points = Motion(tree, path).points(Markers([Marker(body, at_zero[body, :3]) for body in bodies]))
    assert points == pytest.approx(wanted[..., :3], abs=1e-10)


@pytest.mark.parametrize("kind", ["tool", "vectors", "sliding", "floor"])
def test_a_terms_jacobian_is_the_derivative_of_its_errors(g1, whole, kind):
    tree, (hand, foot, chest) = whole
    path, random = random_path(tree), np.random.default_rng(1)
    targets = random.normal(size=(FRAMES, 3))
    # The Jacobian of a rotation's error is exact at the target.
    link = Kinematics(g1).poses([hand.body], path[:, 7:], path[:, :7])[:, 0]
    tool = Tool(hand.body, np.r_[hand.place, tree_of(g1, g1.joint_names)[1][hand.body, 3:]])
    vectors = [
        VectorTarget(hand, ORIGIN, targets, np.array([1.0, 2, 3])),
        VectorTarget(hand, foot, targets, 2.0),
        VectorTarget(hand, chest, targets, np.array([3.0, 2, 1]), is_direction=True),
    ]
    term = {
        "tool": ToolPose(tool, np.hstack([targets, link[:, 3:]]), PoseWeights(3.0, 2.0)),
        "vectors": MarkerVectors(vectors),
        "sliding": NoSliding([(foot, np.array([2.0, 3])), (hand, np.array([0.0, 1]))]),
        "floor": AboveFloor([hand, foot], 2.0, within_m=np.inf),
    }[kind]
    step = 1e-6 * random.normal(size=(FRAMES, len(tree.lower)))
    before, after = (term.linearise(Motion(tree, stepped(path, sign * step))).errors for sign in (-1, 1))
    assert predicted(term.linearise(Motion(tree, path)), step) == pytest.approx((before - after) / 2, rel=1e-5)


@pytest.mark.parametrize("frame", [1.0, 1.25])
def test_a_contact_opens_at_the_rate_that_mujocos_jacobians_give(g1, whole, frame):
    tree, (hand, foot, _) = whole
    path, point, normal = random_path(tree), np.array([0.1, 0.2, 0.3]), np.array([0.6, 0.0, 0.8])
    pair = np.array([[hand.body, foot.body]])
    contacts = Contacts(np.array([frame]), pair, pair, np.array([-0.01]), point[None], normal[None])
    rows = NonPenetration(lambda _: contacts, 2.0).linearise(Motion(tree, path))
    step, kinematics, rates = np.random.default_rng(1).normal(size=(FRAMES, len(tree.lower))), Kinematics(g1), []
    for q, change in zip(path[1:], step[1:], strict=True):
        kinematics.update(q[7:], q[:7])
        mujoco.mj_comPos(kinematics.model, kinematics.data)
        first, second = np.zeros((2, 3, g1.model.nv))
        mujoco.mj_jac(kinematics.model, kinematics.data, first, None, point, hand.body)
        mujoco.mj_jac(kinematics.model, kinematics.data, second, None, point, foot.body)
        rates.append(normal @ (second - first)[:, 6:] @ change[6:])
    assert predicted(rows, step).item() == pytest.approx(2 * np.interp(frame, (1, 2), rates))
    assert rows.errors.item() == pytest.approx(2 * 0.01)


class Follow:
    """A cost that the solver does not know: each joint follows a target."""

    def __init__(self, targets):
        self.targets = targets

    def linearise(self, motion):
        count, joints = motion.q.shape
        return Rows(np.arange(count), np.tile(np.eye(joints), (count, 1, 1)), self.targets[motion.frames] - motion.q)


@pytest.fixture(scope="module")
def leg(g1):
    return tree_of(g1, g1.joint_names[:3])[0]


@pytest.mark.parametrize("frames", [1, 2, 11])
def test_a_linear_problem_within_the_joint_limits_has_scipys_solution(leg, frames):
    targets, home, eye = np.random.default_rng(0).normal(0, 3, (frames, 3)), np.array([0.1, 0.2, 0.3]), np.eye(frames)
    costs = [Follow(targets), Posture(leg, home, 0.5), Smoothness(leg, 0.3), Smoothness(leg, 0.4, order=2)]
    path = np.zeros((frames, 3))
    TrajectorySolver(leg, costs, [JointLimits(leg, 1e3)], rounds=5).solve(path, Convergence(settled_rad=1e-5))
    matrix = np.vstack([eye, 0.5 * eye, 0.3 * np.diff(eye, axis=0), 0.4 * np.diff(eye, 2, axis=0)])
    for joint in range(3):
        wanted = np.r_[targets[:, joint], np.full(frames, 0.5 * home[joint]), np.zeros(len(matrix) - 2 * frames)]
        best = lsq_linear(matrix, wanted, (leg.lower[joint], leg.upper[joint]), "bvls").x
        assert path[:, joint] == pytest.approx(best, abs=1e-4)


def test_a_path_leaves_a_held_frame_at_the_speed_limit(leg):
    path, solver = np.zeros((8, 3)), TrajectorySolver(leg, [Follow(np.ones((8, 3)))], [SpeedLimit(leg, 0.1, 1e3)], 10)
    solver.solve(path, Convergence(settled_rad=1e-5), may_move=np.arange(8) > 0)
    assert path == pytest.approx(np.outer(0.1 * np.arange(8), np.ones(3)), abs=1e-4)
