import sys
import zipfile
from importlib.metadata import distributions
from importlib.util import find_spec

import pytest

from mcp_desk.base.errors import DeskError
from mcp_desk.toolbox.dependencies import activate

needs_pip = pytest.mark.skipif(not any(distributions(name="pip")), reason="needs pip")

TOOL = '''
import tiny_dependency
from mcp_desk.toolbox import tool

@tool
def answer() -> str:
    """Give the answer."""
    return tiny_dependency.ANSWER
'''


def wheel(folder, requires=""):
    with zipfile.ZipFile(folder / "tiny_dependency-1.0-py3-none-any.whl", "w") as archive:
        info = "tiny_dependency-1.0.dist-info"
        archive.writestr("tiny_dependency.py", "ANSWER = 'forty-two'")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tiny-dependency\nVersion: 1.0\n{requires}")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    (folder / "requirements.txt").write_bytes(b"\xef\xbb\xbf--no-index\r\n--find-links .\r\ntiny-dependency\r\n")


@needs_pip
def test_a_toolbox_gets_its_dependency_once_and_our_environment_does_not(cli, tmp_path):
    box = tmp_path / "my box"
    box.mkdir()
    wheel(box)
    (box / "answer.py").write_text(TOOL)
    for _ in range(2):
        assert cli("call", "answer", "--", sys.executable, "-m", "mcp_desk", "serve", box).stdout == "forty-two\n"
    assert cli("logs", "--filter", '"Installing what"').stdout.count("\n") == 1
    assert find_spec("tiny_dependency") is None


@needs_pip
def test_a_clash_with_the_sdks_own_packages_is_named_and_leaves_nothing(dirs, tmp_path):
    wheel(tmp_path, "Requires-Dist: pydantic<2\n")
    with pytest.raises(DeskError, match="could not be installed") as failure:
        activate(tmp_path, dirs)
    assert "pydantic" in failure.value.detail
    assert list((dirs.data / "dependencies").iterdir()) == []


def test_what_our_environment_has_already_is_not_installed(dirs, tmp_path):
    (tmp_path / "requirements.txt").write_text("# comment\npydantic>=2  # why\nabsent; python_version < '3'\n")
    activate(tmp_path, dirs)
    assert not (dirs.data / "dependencies").exists()
