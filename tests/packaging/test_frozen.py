"""The bundle's start-up code, with what PyInstaller does before it acted out. packaging/smoke.py runs the real one."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import ROOT

PROGRAM = """
import os, sys
sys._MEIPASS = sys.prefix
import note_environment
os.environ.pop("VIRTUAL_ENV", None)
os.environ["QT_PLUGIN_PATH"] = "/bundle/plugins"
import frozen
frozen.begin()
print("MCP Desk", *sys.argv[1:])
"""


@pytest.fixture
def bundle(tmp_path):
    (program := tmp_path / "program.py").write_text(f"import sys; sys.path[0] = r'{ROOT}/packaging/bundle'{PROGRAM}")
    (tmp_path / "script.py").write_text("import sys; print(__name__, *sys.argv[1:])")

    def run(*words, **env):
        done = subprocess.run(
            [sys.executable, program, *words], env=os.environ | env, cwd=tmp_path, capture_output=True, text=True
        )
        return (done.stdout + done.stderr).strip()

    return run


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["--version"], "MCP Desk --version"),
        (["-h"], "MCP Desk -h"),
        (["call", "-m", "script"], "MCP Desk call -m script"),
        (["script.py"], "MCP Desk script.py"),
        (["-m", "script", "-c", "--x"], "__main__ -c --x"),
        (["-X", "utf8", "-ISc", "import sys; print(sys.argv)", "-m"], "['-c', '-m']"),
        (["-V"], "There is no option -V. Try --help."),
    ],
)
def test_pythons_arguments_are_told_from_ours(bundle, words, printed):
    assert bundle(*words) == printed


def test_our_own_modules_do_not_come_from_the_current_folder(bundle):
    assert "No module named script" in bundle("-Xutf8", "-EPm", "script")


def test_a_toolbox_may_run_a_script(bundle):
    assert bundle("script.py", "a", "-m", MCP_DESK_RUNS_SCRIPTS="1") == "__main__ a -m"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("own", [None, "", "/its/own"])
def test_programs_get_the_environment_that_we_were_given(bundle, own):
    given = {"LD_LIBRARY_PATH": "/bundle", "_PYI_ARCHIVE_FILE": "x", "VIRTUAL_ENV": "/its/venv"}
    given |= {} if own is None else {"LD_LIBRARY_PATH_ORIG": own}
    seen = json.loads(bundle("-c", "import json, os; print(json.dumps(dict(os.environ)))", **given))
    assert (seen.get("LD_LIBRARY_PATH"), seen["VIRTUAL_ENV"]) == (own, "/its/venv")
    assert not seen.keys() & {"LD_LIBRARY_PATH_ORIG", "_PYI_ARCHIVE_FILE", "QT_PLUGIN_PATH"}
