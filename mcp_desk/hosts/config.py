"""One config file of one host, as it was at the moment it was read."""

import codecs
import os
import stat
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.hosts.entries.dialect import Entry
from mcp_desk.hosts.entries.launched import seen_through
from mcp_desk.hosts.formats.editor import Flaw, Keys
from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.formats.json_folding import Folded, fold, fold_if_sound
from mcp_desk.hosts.formats.json_text import JsonText
from mcp_desk.hosts.switches import Switches
from mcp_desk.hosts.table import Host, exists

MAX_BYTES = 64 * 2**20
_WORTH_FOLDING = 100_000
_NO_TEXT = Folded("")


class ConfigError(FileError):
    """What is wrong with a host's file, in parts for those who word it their own way."""

    what = fix = ""
    flaw: Flaw | None = None
    notice = ""
    """The message for when no change was tried."""

    @property
    def position(self) -> tuple[int, int] | None:
        """The line and the column, from 1."""
        return self.flaw.position if self.flaw else None


@dataclass(frozen=True)
class Place:
    """A host's file for the user, or for one project."""

    host: Host
    path: Path
    project: Path | None
    dirs: Dirs = field(compare=False, repr=False)

    @property
    def shown(self) -> str:
        return self.dirs.short(self.path)

    @cached_property
    def shared(self) -> bool:
        """It is in a project, and not that project's part of the user's file."""
        project = self.project
        return project is not None and any(self.path == project / file for file in self.host.project_files)

    @property
    def servers_at(self) -> Keys:
        private = (self.host.private_at, self.project.as_posix()) if self.project and not self.shared else ()
        return (*private, *self.host.servers_at)

    @property
    def honours_cwd(self) -> bool:
        dialect = self.host.dialect
        return "cwd" in dialect.keys and (dialect.shared_cwd or not self.shared)

    @property
    def installed(self) -> bool:
        return exists(self.path) or self.host.installed(self.dirs)

    @property
    def file(self) -> str:
        """The same for all places that are one file."""
        return os.path.normcase(os.path.realpath(self.path))

    @property
    def others(self) -> list[Path]:
        """Other files of this host that exist, such as an older one, or the one that an MSIX install hides."""
        host, project = self.host, self.project if self.shared else None
        files = [project / file for file in host.project_files] if project else host.user_files(self.dirs)
        return [file for file in files if exists(file) and replace(self, path=file).file != self.file]

    @property
    def switches(self) -> list[Switches]:
        return self.host.switches(self.dirs, self.project)

    @cached_property
    def meanings(self) -> dict[str, str]:
        """The values of a host's own placeholders."""
        project = {"project": str(self.project), "project name": self.project.name} if self.project else {}
        return project | {"home": str(self.dirs.home), "separator": "\\" if self.dirs.system == "windows" else "/"}

    def content(self) -> bytes | None:
        """None if there is no file."""
        try:
            status = self.path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise self.fault("is not a file", "Move it away.")
            if status.st_size > MAX_BYTES:
                raise self.fault("is over 64 MiB, the most that MCP Desk reads", "Make it smaller.")
            return self.path.read_bytes()
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            raise self.fault(f"could not be read ({error.strerror})", "Check its permissions.") from error

    def fault(self, what: str, fix: str, flaw: Flaw | None = None) -> ConfigError:
        said = f"{self.host.name}’s file {self.shown} {what}."
        error = ConfigError(f"{said} It was left untouched. {fix}")
        error.notice = said if flaw else f"{said} {fix}"
        error.what, error.fix, error.flaw = what, fix, flaw
        return error


@dataclass(frozen=True)
class Config:
    """`of` makes one from a file's bytes."""

    place: Place
    content: bytes | None = field(repr=False)
    source: Folded = field(default=_NO_TEXT, repr=False, compare=False)
    raw: JsonObject = field(default_factory=dict, repr=False)
    """The server map."""
    fault: ConfigError | None = None
    """Why the file cannot be edited."""
    extra: Flaw | None = None
    """Syntax that this host cannot read."""
    off_in: dict[str, Path] = field(default_factory=dict)
    """The entries that another file switches off, each with that file."""

    @classmethod
    def of(cls, place: Place, content: bytes | None) -> Config:
        foldable = len(content or b"") > _WORTH_FOLDING and isinstance(place.host.editor, JsonEditor)
        if content and foldable and (source := fold_if_sound(content, place.servers_at)):
            config = cls._parsed(place, content, source)
            if not (config.fault or config.extra):  # only the whole text gives a flaw its line and column
                return config
        try:
            text = (content or b"").decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            return cls(place, content, fault=place.fault(f"is not UTF-8 text (line {line})", "Save it as UTF-8."))
        return cls._parsed(place, content, Folded(text))

    def edited(self, text: str) -> Config:
        """The file as it would be with this in the place of `folded.text`."""
        source = self.folded.edited(text)
        return self._parsed(self.place, self.kept_bom + source.encoded(), source)

    @classmethod
    def _parsed(cls, place: Place, content: bytes | None, source: Folded) -> Config:
        host, text = place.host, source.text

        def flawed(flaw: Flaw) -> ConfigError:
            return place.fault(f"has an error at {flaw}", "Mend the file, then try again.", flaw)

        try:
            parsed = host.editor.parse(text, place.servers_at)
        except Flaw as flaw:
            return cls(place, content, fault=flawed(flaw))
        fault = flawed(parsed.ambiguity) if parsed.ambiguity else None
        extra = parsed.extra if host.strict else None
        if parsed.extra and not host.strict and "comma" in host.refuses:
            extra = next((Flaw("a trailing comma", text, at) for at in _trailing_commas(text)), None)
        return cls(place, content, source, parsed.entries, fault, extra)

    @property
    def text(self) -> str:
        """Without any byte order mark. For a large file this is slow, and `source.text` has all but its bulk."""
        return self.source.whole

    @property
    def decoded(self) -> str | None:
        """Also of a file that does not parse. None if it is not text."""
        try:
            return (self.content or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            return None

    def entry(self, name: str) -> Entry | None:
        """None too for what a host keeps among its servers that is no server, such as an extension's settings."""
        if "entries" in vars(self):
            return self.entries.get(name)
        return self._read(name) if name in self.raw and self.place.host.dialect.is_server(self.raw[name]) else None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """An edit needs only its own `entry`, and never pays for these."""
        return {name: entry for name in self.raw if (entry := self.entry(name))}

    def _read(self, name: str) -> Entry:
        entry = seen_through(self.place.host.dialect.read(name, self.raw[name], self.place.meanings))
        return entry._replace(off=True) if name in self.off_in else entry

    @property
    def position(self) -> tuple[int, int] | None:
        """The line and column, from 1, of what keeps us or the host from reading the file."""
        error = self.fault or self.extra
        return error.position if error else None

    @property
    def repaired(self) -> str:
        """The text without the syntax that this host cannot read."""
        if not self.extra:
            return self.text
        if self.place.host.strict:
            return self.place.host.editor.strict(self.text)
        commas = _trailing_commas(self.text)
        return "".join(self.text[after + 1 : at] for after, at in zip([-1, *commas], [*commas, None], strict=True))

    @cached_property
    def folded(self) -> Folded:
        """The repaired text, as short as an edit to its servers allows."""
        if self.source.bulk:
            return self.source
        text = self.repaired
        return fold(text, self.place.servers_at) if isinstance(self.place.host.editor, JsonEditor) else Folded(text)

    @property
    def has_bom(self) -> bool:
        return (self.content or b"").startswith(codecs.BOM_UTF8)

    @property
    def kept_bom(self) -> bytes:
        """What a new text for this file starts with: its byte order mark stays unless the host cannot read one."""
        return codecs.BOM_UTF8 if self.has_bom and "bom" not in self.place.host.refuses else b""

    @property
    def hazard(self) -> str:
        """Why the host cannot read a file that we can, if that is so."""
        host = self.place.host
        if not (self.extra or (self.has_bom and "bom" in host.refuses)):
            return ""
        cause = self.extra or "it starts with a byte order mark"
        return f"{host.name} cannot read {self.place.shown} ({cause}){' and may empty it' if host.wipes else ''}."


def _trailing_commas(text: str) -> list[int]:
    return [start for start, _ in JsonText.of(text).extras if text[start] == ","]
