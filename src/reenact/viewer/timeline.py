"""What the timeline shows of the open traces: a plot for each error, and a lane for each finding."""

from collections.abc import Mapping

from reenact.data import Finding, FindingKind
from reenact.data.finding import Where
from reenact.viewer.loaded_trace import LoadedTrace
from reenact.viewer.snapshot import Lane, Mark, Plot, Rows, quantity

THIS, BESIDE = "this", "beside"


class Timeline:
    def __init__(self, traces: Mapping[str, LoadedTrace]) -> None:
        """`traces` are fully read, and named `THIS` and `BESIDE`."""
        self._traces = traces
        found = [(name, finding) for name, trace in traces.items() for finding in trace.findings]
        self.marks = [Mark(finding, name == BESIDE) for name, finding in found]
        self.lanes = [_lane(finding, name == BESIDE, traces[name].seconds) for name, finding in found]
        units = {title: error.unit for trace in traces.values() for title, error in trace.errors.items()}
        self.plots = [self._plot(title, unit) for title, unit in units.items()]

    def readings_at(self, time: float) -> list[Rows]:
        """Return the value of each series at `time`, for each plot."""
        return [{name: self._reading(name, plot.title, time) for name in plot.series} for plot in self.plots]

    def _reading(self, name: str, title: str, time: float) -> str:
        trace = self._traces[name]
        return "ended" if trace.has_ended(time) else trace.errors[title].reading_at(time)

    def _plot(self, title: str, unit: str) -> Plot:
        series = {name: trace.errors[title].peaks() for name, trace in self._traces.items() if title in trace.errors}
        return Plot(title, series, quantity(max(value for line in series.values() for _, value in line), unit))


def _lane(finding: Finding, is_beside: bool, end: float) -> Lane:
    """Return a finding's lane. The whole reference is checked, so a finding may come after the run's `end`."""
    value = "" if finding.value is None else f" {quantity(finding.value, finding.unit)}"
    label = finding.text if finding.is_failure else f"{finding.subject}{value} at {finding.worst_time:.2f} s"
    if finding.kind == FindingKind.COLLISION:  # One pair may collide in both the reference and physics.
        label += ", in the reference" if finding.where == Where.REFERENCE else ", in physics"
    label += f", with {len(finding.related)} related" * bool(finding.related)
    label += ", after the run's end" * (finding.worst_time > end + 0.05)
    text = "\n".join([finding.text, *finding.related])
    return Lane(finding.kind, label, text, finding.worst_time, finding.ranges, is_beside, finding.minor)
