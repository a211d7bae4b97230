"""Which policy is better, and by how much, in words."""

from collections.abc import Sequence

from reenact.data.text import plain_number
from reenact.pipeline.analysis.evaluation.results import Result, grouped, mean_of, ranked, standing


def conclusions(rows: Sequence[Result]) -> list[str]:
    """Return sentences that compare the best policy with each of the others, for each perturbation."""
    every, order, sentences = grouped(rows), ranked(rows), []
    for condition in dict.fromkeys(row.perturbation for row in rows):
        best, *others = (every[key] for key in order if key[0] == condition and every[key])
        setting = "With no perturbation" if condition == "none" else f"Under {condition}"
        sentences += [f"{setting}, {_against(best, other)}" for other in others] or [f"{setting}, {_alone(best)}"]
    return sentences


def _alone(runs: list[Result]) -> str:
    finished = [row for row in runs if row.success]
    error = f" Its global error in those that it finishes is {_mm(finished)}." if finished else ""
    return f"{runs[0].policy} finishes {len(finished)} of {len(runs)} runs, with {_faithful(runs)} faithful.{error}"


def _against(best: list[Result], other: list[Result]) -> str:
    theirs = {(row.motion, row.seed): row for row in other if row.success}
    pairs = [(row, theirs[key]) for row in best if row.success and (key := (row.motion, row.seed)) in theirs]
    name, rival = best[0].policy, other[0].policy
    finished = [sum(row.success for row in runs) for runs in (best, other)]
    if not any(finished):
        return f"neither {name} nor {rival} finishes a run."
    counts = (
        f"It finishes {finished[0]} of {len(best)} runs against {finished[1]}, "
        f"with {_faithful(best)} faithful against {_faithful(other)}."
    )
    if not pairs:
        claim = "is level with" if standing(best) == standing(other) else "is better than"
        return f"{name} {claim} {rival}. {counts} They finish no run in common."
    own, others = ([pair[side] for pair in pairs] for side in (0, 1))
    ours_mm, theirs_mm = mean_of(own, "mpjpe_global_mm"), mean_of(others, "mpjpe_global_mm")
    share = round(100 * (1 - ours_mm / theirs_mm)) if theirs_mm > 0 else 0
    claim = "is level with" if standing(best) == standing(other) and share <= 0 else "is better than"
    margin = f" ({abs(share)}% {'lower' if share > 0 else 'higher'})" if share else ""
    closer = sum(one.mpjpe_global_mm < two.mpjpe_global_mm for one, two in pairs)
    return (
        f"{name} {claim} {rival}. {counts} Where both finish, its global error is {_mm(own)} against "
        f"{_mm(others)}{margin}, and it is closer in {closer} of {len(pairs)} runs."
    )


def _faithful(runs: list[Result]) -> int:
    return sum(row.is_faithful for row in runs)


def _mm(runs: list[Result]) -> str:
    return f"{plain_number(mean_of(runs, 'mpjpe_global_mm'), 1)} mm"
