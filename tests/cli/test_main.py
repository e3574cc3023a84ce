import pkgutil
import re

from mcp_desk.cli import commands


def test_the_help_lists_each_command_once_under_its_job(cli):
    text = cli("--help").stdout
    modules = [each.name for each in pkgutil.iter_modules(commands.__path__)]
    assert sorted(re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)) == sorted(modules)
    assert "\nFind a fault:\n  doctor " in text
    assert max(map(len, text.splitlines())) < 80


def test_a_mistyped_command_is_named_with_the_nearest(cli):
    done = cli("regster", "notes")
    assert done.returncode == 2 and "Did you mean register?" in done.stderr
    assert cli("--nonsense").returncode == 2
