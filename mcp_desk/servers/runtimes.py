"""The runtimes that servers are started with, and how to get each."""

import re
from typing import NamedTuple

from mcp_desk.base.dirs import System


class Runtime(NamedTuple):
    name: str
    programs: str
    """A pattern for those that come with it."""
    site: str
    brew: str = ""
    winget: str = ""

    def how_to_get(self, system: System) -> str:
        command = {
            "macos": self.brew and f"brew install {self.brew}",
            "windows": self.winget and f"winget install {self.winget}",
        }.get(system)
        return f"Get it from {self.site}" + (f", or run: {command}" if command else ".")


_RUNTIMES = (
    Runtime("Node.js", "node|npx|npm", "nodejs.org", "node", "OpenJS.NodeJS.LTS"),
    Runtime("uv", "uvx?", "docs.astral.sh/uv", "uv", "astral-sh.uv"),
    Runtime("Docker", "docker", "docs.docker.com/get-docker", "--cask docker-desktop", "Docker.DockerDesktop"),
    Runtime("Podman", "podman", "podman.io", "podman", "RedHat.Podman"),
    Runtime("Python", r"py|pythonw?[\d.]*", "python.org/downloads", "python", "Python.Python.3.15"),
    Runtime("pipx", "pipx", "pipx.pypa.io", "pipx"),
    Runtime("pnpm", "pnp[mx]", "pnpm.io/installation", "pnpm", "pnpm.pnpm"),
    Runtime(".NET", "dotnet|dnx", "dot.net/download", "--cask dotnet-sdk", "Microsoft.DotNet.SDK.10"),
    Runtime("Bun", "bunx?", "bun.com", "oven-sh/bun/bun", "Oven-sh.Bun"),
    Runtime("Deno", "deno", "deno.com", "deno", "DenoLand.Deno"),
    Runtime("Java", "java", "adoptium.net", "--cask temurin", "EclipseAdoptium.Temurin.21.JRE"),
    Runtime("Go", "go", "go.dev/dl", "go", "GoLang.Go"),
    Runtime("Rust", "cargo", "rustup.rs", "rust", "Rustlang.Rustup"),
)


def stem(command: str) -> str:
    return re.sub(r"(?s)\A.*[/\\]|\.(exe|cmd|bat)\Z", "", command.lower())


def runtime_of(command: str) -> Runtime | None:
    return next((runtime for runtime in _RUNTIMES if re.fullmatch(runtime.programs, stem(command))), None)
