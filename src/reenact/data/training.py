"""The numbers of one episode that a policy would be trained on, as its dataset stores them."""

from dataclasses import dataclass, field, replace

from reenact.data.units import Array


@dataclass(frozen=True, kw_only=True)
class TrainingRows:
    """T rows in the dataset's own units. They may be non-finite."""

    time: Array
    """(T,) seconds from the episode's first row."""
    state: dict[str, Array]
    action: dict[str, Array]
    """(T,) by column name. An action column has the name of the state column that it may command."""
    share_names: bool = True
    """False if action and state columns were paired only by position, and may mean different things."""
    features: dict[str, Array] = field(default_factory=dict)
    """(T, N) every numeric feature that was read, by its name."""
    task: str = ""

    def between(self, start: float, end: float) -> "TrainingRows":
        """Return the rows from `start` to `end` seconds, with their times counted from `start`."""
        kept = (self.time >= start - 1e-4) & (self.time <= end + 1e-4)
        state, action, features = (
            {name: values[kept] for name, values in part.items()} for part in (self.state, self.action, self.features)
        )
        return replace(self, time=(self.time[kept] - start).clip(0), state=state, action=action, features=features)
