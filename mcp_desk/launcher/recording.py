"""The launcher's run in the traffic store. It spans restarts, as the host's connection does."""

from mcp_desk.launcher.starter import Starter
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.store import TrafficStore

_BATCH_WEIGHT = 2**16  # small, as there is a launcher in memory for every server of every host


class Recording:
    def __init__(self, starter: Starter) -> None:
        self._starter = starter
        self._store = TrafficStore(starter.dirs.data, batch_weight=_BATCH_WEIGHT)
        self.redactor = Redactor(())
        self.learn_secrets()
        self.run = self._store.open_run(starter.wrapped.name, starter.wrapped.host, self.redactor)

    def learn_secrets(self) -> None:
        """Those of the latest start."""
        launch = self._starter.launch
        self.redactor.add(secrets_of(Server("", args=launch.args), launch.env) | self._starter.revealed)

    def close(self, last_words: str, *, failed: bool) -> None:
        self.run.event(last_words, failed=failed)
        self.run.close()
        self._store.close()
