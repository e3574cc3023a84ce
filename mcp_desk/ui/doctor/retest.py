"""After a fix, says whether the servers that it touched now connect."""

from collections.abc import Callable, Sequence
from functools import partial

from mcp_desk.base.wording import count, listing
from mcp_desk.ui.doctor.checkup import Registered
from mcp_desk.ui.doctor.entries import host_of, quoted, servers_of, spread_of
from mcp_desk.ui.doctor.trials import Trials
from mcp_desk.ui.kit.notices import Banner


class Retest(Banner):
    def __init__(self, trials: Trials, show: Callable[[Registered], object]) -> None:
        super().__init__("Outcome")
        self._trials, self._show = trials, show
        self._entries: Sequence[Registered] = ()
        self._said = ""
        trials.changed.connect(self._update)
        self.dismissed.connect(self.end)

    def begin(self, entries: Sequence[Registered]) -> None:
        self._entries, self._said = entries, ""
        self._trials.run(entries)

    def end(self) -> None:
        self._entries = ()
        self.hide()

    def _update(self) -> None:
        standings = {entry: self._trials.of(entry) for entry in self._entries}
        if not standings or any(each.state == "Not tested" for each in standings.values()):  # cancelled, or undone
            self.end()
            return
        bad = [entry for entry, standing in standings.items() if standing.bad]
        unsure = [entry for entry, standing in standings.items() if standing.state == "Cannot tell"]
        place, name = entry = (bad or unsure or self._entries)[0]
        alone, host = len(standings) == 1, place.host.name
        everyone, details = spread_of(standings), ("Show test", partial(self._show, entry))
        if busy := any(standing.busy for standing in standings.values()):
            message = f"Testing {quoted(name)} as {host}…" if alone else f"Testing {everyone}…"
        elif bad:
            others = f" {count(len(bad) - 1, 'other test')} failed too." if len(bad) > 1 else ""
            message = f"{quoted(name)} still fails as {host}. {standings[entry].summary}{others}"
        elif unsure:
            message = f"Only {host} can tell whether {quoted(name)} connects. {standings[entry].summary}"
        elif alone:
            message = f"{quoted(name)} connects as {host}: {standings[entry].summary}."
        elif all(each == name for _, each in standings):
            message = f"{quoted(name)} connects as {listing([host_of(each) for each, _ in standings])}."
        else:
            message = f"The {servers_of(standings)} connect as their hosts start them."
        if message != self._said:
            self._said = message
            cancel = ("Cancel test", partial(self._trials.cancel, self._entries))
            self.say(
                "accent" if busy else "error" if bad else "muted" if unsure else "ok",
                message,
                cancel if busy else details,
            )
