"""A proposal together with what the user has chosen and typed for it so far."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError
from mcp_desk.base.names import free_name
from mcp_desk.hosts.entries.dialect import texts
from mcp_desk.importing.adding import MASK, already_there, answered, preview, problems
from mcp_desk.importing.addresses import built
from mcp_desk.importing.bundles import download
from mcp_desk.importing.proposal import Proposal
from mcp_desk.servers.server import Server


class Draft:
    def __init__(self, proposal: Proposal) -> None:
        self.ways = [proposal, *proposal.ways]
        self.way = 0
        self.wanted = True
        self.typed_name = ""
        self.name = proposal.name
        """What it would be added as."""
        self.clashes = False
        self.twin = ""
        """The name of a server that is there already with the same settings."""
        self._answers: list[dict[str, tuple[str, ...]]] = [{} for _ in self.ways]

    @property
    def proposal(self) -> Proposal:
        return self.ways[self.way]

    @property
    def answers(self) -> dict[str, tuple[str, ...]]:
        """Each way has its own, since what one keeps secret another may not."""
        return self._answers[self.way]

    @property
    def wished_name(self) -> str:
        return self.typed_name or self.ways[0].name

    @property
    def to_download(self) -> bool:
        return self.proposal.source == download.SOURCE

    def problems(self) -> dict[str, str]:
        return problems(self.proposal, self.answers)

    def so_far(self) -> Server:
        """With its secrets as plain text, and `<KEY>` where an answer is missing."""
        given = {each.key: self.answers.get(each.key, each.default) for each in self.proposal.inputs}
        blank = [key for key in self.problems() if not given[key]]
        return built(self.proposal, given | {key: (f"<{key}>",) for key in blank}, str, blank)

    def needs_launcher(self) -> bool:
        """Whether it is local and has something for the keychain, once what is required has been filled in."""
        try:
            server, lacking = preview(self.proposal, self.answers), self.problems()
        except DeskError:
            return False
        asks = any(each.secret and each.key in lacking for each in self.proposal.inputs)
        return not server.remote and (asks or any(MASK in text for text in texts(server)))

    def empty_variables(self) -> set[str]:
        """Those with no answer that can be left out. A README lists many that few people need."""
        try:
            env = preview(self.proposal, self.answers).env
            empty = {key for key in self.problems() if env.get(key) == f"<{key}>"}
            # A variable that its author declared as required stays, whatever the form asks for.
            return empty and empty - preview(self._optional(empty), self.answers).env.keys()
        except DeskError:
            return set()

    def leave_out_empty_variables(self) -> None:
        self.ways[self.way] = self._optional(self.empty_variables())

    def _optional(self, keys: set[str]) -> Proposal:
        inputs = (replace(each, required=False) if each.key in keys else each for each in self.proposal.inputs)
        return replace(self.proposal, inputs=tuple(inputs))

    def name_problem(self) -> str:
        if self.clashes and not self.twin:
            return f"Another server is named “{self.name}”. Choose another name."
        return "" if self.name.isprintable() else "A name is one line of plain text."

    def find_twin(self, servers: Mapping[str, Server], dirs: Dirs) -> str:
        """This may wait for the keychain. What is wrong with the answers or the keychain is said on adding."""
        if self.wished_name not in servers:
            return ""
        try:
            return already_there(answered(self.proposal, dict(self.answers), self.wished_name), servers, dirs)
        except DeskError:
            return ""


def give_names(drafts: Sequence[Draft], servers: Collection[str]) -> None:
    """A name that the user typed is kept, clash or not. One that came with the proposal gives way."""
    taken = set(servers)
    for draft in sorted(drafts, key=lambda draft: not draft.typed_name):
        draft.name = draft.typed_name or free_name(draft.wished_name, taken)
        draft.clashes = draft.name in taken
        if draft.wanted:
            taken.add(draft.name)
