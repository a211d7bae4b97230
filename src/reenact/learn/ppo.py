"""RSL-RL's PPO on the lift task."""

import contextlib
import copy
import io
import time
import warnings
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rsl_rl.env import VecEnv
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

from reenact.control.policy.actors import read_checkpoint
from reenact.data import Array
from reenact.errors import InputError
from reenact.files import staged
from reenact.learn.actions import POLICY_HZ
from reenact.learn.lift import Lift
from reenact.progress import say
from reenact.settings import TrainSettings
from reenact.telemetry import FILE_NAME, Publisher

_NETWORK = {"class_name": "MLPModel", "hidden_dims": [128, 64], "activation": "elu", "obs_normalization": True}
CONFIG: dict[str, Any] = {
    "num_steps_per_env": 24,
    "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
    "actor": _NETWORK | {"distribution_cfg": {"class_name": "GaussianDistribution", "init_std": 0.5}},
    "critic": _NETWORK,
    # Samples are costly on a CPU, so this uses more epochs and larger updates than is usual on a GPU.
    "algorithm": {
        "class_name": "PPO",
        "num_learning_epochs": 8,
        "desired_kl": 0.02,
        "gamma": 0.97,
        "lam": 0.9,
        "entropy_coef": 0.003,
    },
}


def _observed(observations: Any) -> TensorDict:
    return TensorDict({"policy": torch.from_numpy(observations)}, batch_size=[len(observations)])


class _OutOfTimeError(Exception):
    """Stops the runner, which has no early exit. The first step after the last logged update raises it."""


class _Environment(VecEnv):
    def __init__(self, task: Lift, settings: TrainSettings, live: Publisher | None) -> None:
        self.task, self._live, self.cfg, self.device = task, live, settings.values(), "cpu"
        self.num_envs, self.num_actions, self.max_episode_length = task.count, task.actions.size, task.max_steps
        self.recent: deque[dict[str, float]] = deque(maxlen=2 * task.count)
        self._returns, self._resets = np.zeros(task.count), 0
        self.is_out_of_time = False

    def start(self, seed: int, iteration: int) -> None:
        self._randoms = np.random.default_rng([seed, iteration]).spawn(self.num_envs)
        self.task.reset(np.arange(self.num_envs), self._randoms)
        # Stagger the episodes, so that every batch holds every phase of the task.
        self.task.steps[:] = np.arange(self.num_envs) * self.task.max_steps // self.num_envs

    def get_observations(self) -> TensorDict:
        return _observed(self.task.observe())

    def step(self, actions: torch.Tensor) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, Any]]:
        if self.is_out_of_time:
            raise _OutOfTimeError
        task = self.task
        rewards, terminated, truncated = task.step(actions.numpy())
        self._returns += rewards
        done = terminated | truncated
        extras: dict[str, Any] = {"time_outs": torch.from_numpy(truncated & ~terminated)}
        if len(ended := np.flatnonzero(done)):
            results = task.results() | {"return": self._returns, "seconds": task.steps / POLICY_HZ}
            self.recent.extend({name: float(values[index]) for name, values in results.items()} for index in ended)
            extras["log"] = {f"Task/{name}": torch.tensor(values[ended]).float() for name, values in results.items()}
            self._returns[ended], self._resets = 0, self._resets + int(done[0])
            task.reset(ended, self._randoms)
        if self._live and self._live.due:
            qpos, layout = task.worlds.qpos[0], task.worlds.layout
            self._live.publish(
                root_pose=qpos[:7],
                joint_pos=qpos[layout.qpos_index],
                joint_vel=task.worlds.qvel[0, layout.qvel_index],
                objects={name: qpos[body.pose] for name, body in layout.objects.items()},
                episode=self._resets,
                clock=task.steps[0] / POLICY_HZ,
            )
        return self.get_observations(), torch.from_numpy(rewards).float(), torch.from_numpy(done), extras


class _Runner(OnPolicyRunner):
    def save(self, path: str, infos: dict[str, Any] | None = None) -> None:
        with staged(Path(path)) as draft:
            super().save(str(draft), infos)


class Trainer:
    def __init__(self, task: Lift, settings: TrainSettings, run: Path) -> None:
        torch.manual_seed(settings.seed)
        # The networks are small, and idle torch threads would spin on the cores that physics needs.
        torch.set_num_threads(1)
        self._settings, self._run, self._live = settings, run, None
        if not settings.no_live:
            about: dict[str, Any] = {"robot": "g1", "hands": settings.hands, "task": settings.task, "device": "cpu"}
            header = task.worlds.worlds[0].header
            self._live = Publisher(run / FILE_NAME, joint_names=header.layout.joint_names, scene=header.scene, **about)
        self._env = _Environment(task, settings, self._live)
        config = copy.deepcopy(CONFIG) | {"save_interval": settings.save_interval}
        with contextlib.redirect_stdout(io.StringIO()):
            self._runner = _Runner(self._env, config, str(run))
        self._runner.logger.git_status_repos.clear()
        self._runner.iteration_callbacks.append(self._after_update)

    def load(self, path: Path) -> None:
        """Load a checkpoint safely. The runner's own `load` would run any code in the file."""
        saved = read_checkpoint(path)
        try:
            self._runner.alg.load(saved, None, True)
            self._runner.current_learning_iteration = int(saved["iter"])
        except (KeyError, RuntimeError, ValueError) as error:
            raise InputError(f"{path} is not a checkpoint of this task's networks. Take it out of the run.") from error

    def learn(self) -> None:
        runner, last = self._runner, self._runner.current_learning_iteration
        done = 0 if last is None else last + 1
        if done >= self._settings.iterations:
            say(f"The run has finished its {done} updates. Raise --iterations for more.")
            return
        self._env.start(self._settings.seed, done)
        self._began = time.monotonic()
        try:
            with (self._run / "rsl_rl.log").open("a") as log, contextlib.redirect_stdout(log):
                runner.learn(self._settings.iterations - done)
        except _OutOfTimeError:
            runner.save(str(self._run / f"model_{runner.current_learning_iteration}.pt"))
        finally:
            if runner.logger.writer:
                runner.logger.writer.close()

    def act(self, observations: Any) -> Array:
        """Return the policy's mean action."""
        with torch.no_grad():
            return self._runner.get_inference_policy()(_observed(observations)).numpy()

    def export(self, path: Path) -> None:
        """Export the actor as one ONNX file for any batch size, including the observation normaliser."""
        model = self._runner.get_inference_policy().as_onnx().eval()
        names: dict[str, Any] = {"input_names": ["obs"], "output_names": ["actions"]}
        example, batch = (torch.zeros(2, self._env.task.size),), ({0: torch.export.Dim("batch")},)
        with staged(path) as draft, warnings.catch_warnings(action="ignore"):
            torch.onnx.export(model, example, draft, dynamic_shapes=batch, external_data=False, verbose=False, **names)

    def _after_update(self, _: object, iteration: int, losses: dict[str, float], stats: object) -> None:
        minutes, recent = (time.monotonic() - self._began) / 60, self._env.recent
        mean = {name: float(np.mean([each[name] for each in recent])) for name in (recent[0] if recent else ())}
        if self._live:
            figures = {"reward": mean.get("return"), "horizon": mean.get("seconds"), "fall_rate": mean.get("fell")}
            self._live.report(iteration=iteration, value_loss=losses["value"], **figures)
            if iteration % self._settings.save_interval == 0:
                self._live.report(checkpoint=f"model_{iteration}.pt")
        if mean and iteration % 10 == 0:
            rates = f"reach {mean['reached']:.0%}, lift {mean['success']:.0%}"
            say(f"update {iteration}, {minutes:.1f} min: return {mean['return']:.2f}, {rates}")
        self._env.is_out_of_time = minutes >= (self._settings.minutes or np.inf)
