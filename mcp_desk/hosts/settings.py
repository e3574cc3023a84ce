"""What the user has told us about hosts: other paths, hosts of their own, and the projects they have opened."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import Stamp, stamp
from mcp_desk.base.wording import listing
from mcp_desk.hosts.habits import Habits
from mcp_desk.hosts.table import Host
from mcp_desk.servers.launch import at_home

MAX_PROJECTS = 20


class _State(NamedTuple):
    stamp: Stamp
    table: tuple[Host, ...]
    removed: tuple[Host, ...] = ()
    paths: Mapping[str, Path] = {}
    projects: tuple[Path, ...] = ()
    fault: FileError | None = None


class Settings:
    """Reading never raises. While the file is damaged or newer, the built-in hosts stand and `fault` says why."""

    def __init__(self, dirs: Dirs, built_in: Sequence[Host]) -> None:
        self._dirs, self._built_in = dirs, tuple(built_in)
        self._document = Document(dirs.data / "hosts.json", version=1)
        self._state = _State(None, self._built_in)
        self._made: dict[tuple[str, ...], Host] = {}  # a host is equal only to itself, so each is made once

    @property
    def table(self) -> tuple[Host, ...]:
        return self._now().table

    @property
    def fault(self) -> FileError | None:
        return self._now().fault

    def stamp(self) -> Stamp:
        return stamp(self._document.path)

    def host(self, host_id: str, *, or_removed: bool = False) -> Host:
        """A removed host is still known, so that the changes to its file can be undone."""
        now = self._now()
        for host in now.table + (now.removed if or_removed else ()):
            if host.id == host_id:
                return host
        raise UsageError(f"There is no host “{host_id}”. Choose {listing([host.id for host in now.table], 'or')}.")

    def path_of(self, host_id: str) -> Path | None:
        """The file that the user has chosen in place of the usual one."""
        return self._now().paths.get(host_id)

    def set_path(self, host_id: str, path: Path | None) -> None:
        """None goes back to the usual file."""
        host = self.host(host_id)
        chosen = self._file(path, host) if path else None
        with self._edit() as content:
            content["paths"].pop(host_id, None)
            if chosen:
                content["paths"][host_id] = chosen

    def add_custom(self, name: str, path: Path, like: str) -> Host:
        """A host whose file is written as that of the host `like`."""
        name, model = name.strip(), self.host(like)
        if not name or not name.isprintable():
            raise UsageError("Give the host a name of one line, such as “Cursor on WSL”.")
        if model.custom:
            raise UsageError(f"{model.name} is a host that you added. Choose a built-in one for the format.")
        file = self._file(path, model)
        with self._edit() as content:
            if any(host.name.casefold() == name.casefold() for host in self.table):
                raise UsageError(f"A host named “{name}” exists already. Choose another name.")
            rows = content["custom"]
            rows[:] = [row for row in rows if (row["name"], row["like"]) != (name, like)]
            taken = {host.id for host in self._built_in} | {row["id"] for row in rows}
            stem = re.sub(r"\W+", "-", name.lower()).strip("-") or "host"
            host_id = next(each for n in count(1) if (each := stem if n == 1 else f"{stem}-{n}") not in taken)
            rows.append({"id": host_id, "name": name, "path": file, "like": like})
        return self.host(host_id)

    def remove_custom(self, host_id: str) -> None:
        """Its file stays as it is."""
        if not (host := self.host(host_id)).custom:
            raise UsageError(f"{host.name} is built in. Only a host that you added can be removed.")
        with self._edit() as content:
            content["paths"].pop(host_id, None)
            content["custom"] = [row | {"removed": True} if row["id"] == host_id else row for row in content["custom"]]

    def projects(self) -> list[Path]:
        """Those that still exist, the latest first."""
        return [project for project in self._now().projects if os.path.isdir(project)]

    def remember_project(self, path: Path) -> None:
        folder = str(project_folder(path, self._dirs))
        with self._edit() as content:
            content["projects"] = list(dict.fromkeys([folder, *content["projects"]]))[:MAX_PROJECTS]

    def _file(self, path: Path, host: Host) -> str:
        file = _typed(path, self._dirs)
        if os.path.isdir(file):
            raise UsageError(
                f"{file} is a folder. Give the file itself, such as {file / host.user_file(self._dirs).name}."
            )
        return str(file)

    @contextmanager
    def _edit(self) -> Iterator[JsonObject]:
        with self._document.edit() as content:
            self._parse(content, None)
            content.update({"paths": {}, "custom": [], "projects": []} | content)
            yield content

    def _now(self) -> _State:
        state = self._state
        if (now := self.stamp()) != state.stamp:
            try:
                state = self._parse(self._document.read(), now)
            except FileError as error:
                state = _State(now, self._built_in, fault=error)
            self._state = state
        return state

    def _parse(self, content: JsonObject, now: Stamp) -> _State:
        try:
            rows = content.get("custom", [])
            return _State(
                now,
                (*self._built_in, *(self._custom(row) for row in rows if not row.get("removed"))),
                tuple(self._custom(row) for row in rows if row.get("removed")),
                {host_id: Path(path) for host_id, path in content.get("paths", {}).items()},
                tuple(map(Path, content.get("projects", []))),
            )
        except (TypeError, KeyError, AttributeError) as error:
            raise self._document.damaged("a setting in it is not as MCP Desk saves them") from error

    def _custom(self, row: JsonObject) -> Host:
        key = host_id, name, path, like = row["id"], row["name"], row["path"], row["like"]
        model, file = {host.id: host for host in self._built_in}[like], Path(path)
        host = replace(
            model,
            id=host_id,
            name=name,
            user_files=lambda dirs: [file],
            next_step=f"Restart {name} if it does not notice by itself.",
            project_files=(),
            private_at="",
            switches=Host.switches,
            mistaken_files=Host.mistaken_files,
            overwriter="",
            habits=Habits(limit_keys=model.habits.limit_keys),
            custom=True,
        )
        return self._made.setdefault(key, host)


def project_folder(path: Path | str, dirs: Dirs) -> Path:
    if not os.path.isdir(folder := _typed(path, dirs)):
        raise UsageError(f"The project folder {folder} does not exist. Check the path.")
    return folder


def _typed(path: Path | str, dirs: Dirs) -> Path:
    return Path(os.path.normpath(Path(at_home(str(path), dirs)).absolute()))
