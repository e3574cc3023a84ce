"""The command that runs a package of each ecosystem, at one version and from the registry that it names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
lazy from urllib.parse import urlsplit

from mcp_desk.base.errors import UsageError
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import one_line

Words = list[str]
Env = dict[str, str]

_VERSION = lazy_regex(r"\w[\w.+!-]{0,127}", re.ASCII)
_BASE = lazy_regex(r"https?://[A-Za-z0-9.-]+(:\d{1,5})?(/[\w.~%@/-]*)?", re.ASCII)
_STEERS_DOCKER = lazy_regex(r"(?i)PATH|HOME|USERPROFILE|(DOCKER|LD|DYLD|XDG)_\w+")
_GIVEN_TO_DOCKER = ("-i", "--interactive", "--rm", "-t", "--tty", "-it", "-ti", "-d", "--detach")


@dataclass(frozen=True)
class Package:
    identifier: str
    version: str
    registry: str
    """Empty for its ecosystem's public one."""

    @property
    def pinned(self) -> str:
        return f"{self.identifier}@{self.version}" if self.version else self.identifier

    def named_by(self, word: str) -> bool:
        return word in (self.identifier, self.pinned, f"{self.identifier}@latest", f"{self.identifier}=={self.version}")


@dataclass(frozen=True)
class Runner:
    title: str
    command: str
    identifiers: str
    """A pattern that neither an option, a path nor an address fits."""
    public: tuple[str, str]
    """The last two labels of the public registry's name."""
    arguments: Callable[[Package, Words, Env], tuple[Words, Env]]
    """All that goes before the server's own arguments, given the runner's."""

    def package(self, identifier: str, version: str, base: str) -> Package:
        if len(identifier) > 500 or not re.fullmatch(self.identifiers, identifier, re.ASCII):
            raise UsageError(f"“{one_line(identifier, 80)}” is not a valid name for its type, {self.title}.")
        if version and not _VERSION.fullmatch(version):
            raise UsageError(f"“{one_line(version, 40)}” is not one version.")
        if base and not _BASE.fullmatch(base):
            raise UsageError(f"Its registry, “{one_line(base, 80)}”, is not a web address.")
        public = tuple((urlsplit(base).hostname or "").split(".")[-2:]) == self.public
        return Package(identifier, version, "" if public else base.rstrip("/"))


def _npx(package: Package, words: Words, env: Env) -> tuple[Words, Env]:
    source = [f"--registry={package.registry}"] if package.registry else []
    if package.registry and package.identifier.startswith("@"):  # a scope's own setting would win
        source.append(f"--{package.identifier.partition('/')[0]}:registry={package.registry}")
    words = [word for word in words if word not in ("-y", "--yes")]
    return ["-y", *source, *_with_package(package, words, ("-p", "--package"))], env


def _uvx(package: Package, words: Words, env: Env) -> tuple[Words, Env]:
    # An index given so is asked before the user's own, and uv stays with the first that has the name.
    source = ["--index", f"{package.registry.removesuffix('/simple')}/simple"] if package.registry else []
    return [*source, *_with_package(package, words, ("--from",))], env


def _with_package(package: Package, words: Words, sources: tuple[str, ...]) -> Words:
    """An entry may name the package among the runner's arguments, as the source of a program with another name."""
    words = [part for word in words for part in (word.split("=", 1) if word.partition("=")[0] in sources else [word])]
    at = next((at + 1 for at, word in enumerate(words[:-1]) if word in sources), None)
    if at is None:
        return [*(words[:-1] if words and package.named_by(words[-1]) else words), package.pinned]
    if package.version and package.named_by(words[at].partition("[")[0]) and "[" in words[at]:
        words[at] = f"{words[at].partition(']')[0]}]=={package.version}"
    elif package.named_by(words[at]):
        words[at] = package.pinned
    has_program = at < len(words) - 1 and not any(word.startswith("-") for word in words[-2:])
    return words if has_program else [*words, package.identifier.rpartition("/")[2].partition("[")[0]]


def _dnx(package: Package, words: Words, env: Env) -> tuple[Words, Env]:
    index = package.registry if package.registry.endswith(".json") else f"{package.registry}/v3/index.json"
    source = ["--source", index] if package.registry else []
    return [package.pinned, "--yes", *source, *(word for word in words if word not in ("-y", "--yes")), "--"], env


def _docker(package: Package, words: Words, env: Env) -> tuple[Words, Env]:
    """Values go in the environment, where other users of the machine cannot list them."""
    image, env = image_of(package), dict(env)
    kept: Words = []
    rest = iter(words[1:] if words[:1] == ["run"] else words)
    for word in rest:
        if word in ("-e", "--env"):
            name, has_value, value = (pair := next(rest, "")).partition("=")
            if has_value and re.fullmatch(r"\w+", name):
                env[name] = value
            elif pair and name not in env:
                kept += (word, pair)
        elif word not in (*_GIVEN_TO_DOCKER, image, package.identifier):
            kept.append(word)
    own = {name: value for name, value in env.items() if not _STEERS_DOCKER.fullmatch(name)}
    passed = (word for name, value in env.items() for word in ("-e", name if name in own else f"{name}={value}"))
    return ["run", "-i", "--rm", *kept, *passed, image], own


def image_of(package: Package) -> str:
    image, first = package.identifier, package.identifier.partition("/")[0]
    if package.registry and not ("/" in image and (re.search("[.:]", first) or first == "localhost")):
        image = f"{package.registry.partition('://')[2]}/{image}"
    tagged = re.search("[:@]", image.rpartition("/")[2])
    return image if tagged or not package.version else f"{image}:{package.version}"


RUNNERS = {
    "npm": Runner("npm package", "npx", r"(@\w[\w.-]*/)?\w[\w.-]*(?<!\.tgz)", ("npmjs", "org"), _npx),
    "pypi": Runner("PyPI package", "uvx", r"\w[\w.-]*(?<!\.whl)(\[[\w,.-]+\])?", ("pypi", "org"), _uvx),
    "oci": Runner("Docker image", "docker", r"\w[\w.:/-]*(@sha\d+:[0-9a-f]+)?", ("docker", "io"), _docker),
    "nuget": Runner("NuGet package", "dnx", r"\w[\w.-]*", ("nuget", "org"), _dnx),
}
