"""The lift task behind Gymnasium's two interfaces."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from reenact.errors import InputError
from reenact.learn.lift import Lift


def _spaces(task: Lift) -> tuple[Box, Box]:
    return Box(-100, 100, (task.size,), np.float32), Box(-1, 1, (task.actions.size,), np.float32)


def _refuse_rendering(render_mode: str | None) -> None:
    if render_mode:
        raise InputError("The environments do not render. Call save_trace(), then run `reenact render` on the trace.")


class LiftEnv(gymnasium.Env[Any, Any]):
    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        _refuse_rendering(render_mode)
        self.task = Lift(1, **options)
        self.observation_space, self.action_space = _spaces(self.task)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.task.reset(np.arange(1), [self.np_random])
        return self.task.observe()[0], self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, terminated, truncated = self.task.step(np.asarray(action)[None])
        return self.task.observe()[0], float(reward[0]), bool(terminated[0]), bool(truncated[0]), self._info()

    def save_trace(self, run: Path | str, episode: int = 0) -> Path:
        """Write everything since the last reset to RUN/episode_N, and return that folder."""
        return self.task.save_trace(0, Path(run), episode)

    def close(self) -> None:
        self.task.worlds.close()

    def _info(self) -> dict[str, Any]:
        return {name: values.item() for name, values in self.task.results().items()}


class LiftVectorEnv(VectorEnv[Any, Any, Any]):
    """N environments. An ended episode can be saved until the next step, which resets it and ignores its action."""

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **options: Any) -> None:
        _refuse_rendering(render_mode)
        self.task, self.num_envs = Lift(num_envs, **options), num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = _spaces(self.task)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._randoms = [np_random()[0] for _ in range(num_envs)]
        self._ended = np.zeros(num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Reset all environments. Environment i takes `seed + i`, as in Gymnasium, unless `seed` is a list."""
        if seed is not None:
            seeds = seed if isinstance(seed, list) else range(seed, seed + self.num_envs)
            self._randoms = [np_random(each)[0] for each, _ in zip(seeds, self._randoms, strict=True)]
        self._ended[:] = False
        self.task.reset(np.arange(self.num_envs), self._randoms)
        return self.task.observe(), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        rewards, terminated, truncated = self.task.step(actions)
        if len(ended := np.flatnonzero(self._ended)):
            self.task.reset(ended, self._randoms)
            rewards[ended], terminated[ended], truncated[ended] = 0, False, False
        self._ended = terminated | truncated
        return self.task.observe(), rewards, terminated, truncated, self._info()

    def save_trace(self, index: int, run: Path | str, episode: int = 0) -> Path:
        return self.task.save_trace(index, Path(run), episode)

    def close_extras(self, **_: Any) -> None:
        self.task.worlds.close()

    def _info(self) -> dict[str, Any]:
        results = self.task.results()
        return results | {f"_{name}": np.ones(self.num_envs, bool) for name in results}
