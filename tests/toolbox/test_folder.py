import asyncio
import os
import py_compile
import shutil
from pathlib import Path

import pytest

from mcp_desk.base.errors import DeskError
from mcp_desk.toolbox import Toolbox, folder
from mcp_desk.toolbox.folder import Folder
from mcp_desk.toolbox.offers import Offer, Problem
from tests.support import until
from tests.toolbox.served import simple, write


def offers(box):
    box.refresh()
    return {each.key: each for each in box.found() if isinstance(each, Offer)}


def problems(box):
    box.refresh()
    return [(Path(each.file).name, each.line, each.message) for each in box.found() if isinstance(each, Problem)]


def text(box, name):
    return asyncio.run(offers(box)[name].item.call({}, None)).content[0].text


@pytest.fixture
def make(tmp_path):
    return lambda files, name="box", prepare=None: Folder(write(tmp_path / name, files), prepare)


@pytest.mark.parametrize(
    ("statement", "value"),
    [
        ("import _util", "_util.VALUE"),
        ("from _util import *", "VALUE"),
        ("lazy import _util", "_util.VALUE"),
        ("lazy from .._util import VALUE", "VALUE"),
        ("lazy from .. import _util", "_util.VALUE"),
        ("lazy from _lib import inner", "inner.VALUE"),
        ("lazy import _lib.inner", "_lib.inner.VALUE"),
        ("from .. import _util", "_util.VALUE"),
        ("from .._util import VALUE", "VALUE"),
        ("import _lib.inner", "_lib.inner.VALUE"),
        ("from _lib import inner", "inner.VALUE"),
        ("import _lib.inner as inner", "inner.VALUE"),
        ("def late():\n    import _util\n    return _util.VALUE", "late()"),
    ],
)
def test_a_changed_helper_reloads_its_users_and_no_other(make, statement, value):
    box = make(
        {
            "_util.py": "VALUE = 'old'",
            "_lib/__init__.py": "END = ''",
            "_lib/inner.py": "from . import END\nimport _util\nVALUE = _util.VALUE + END",
            "sub/a.py": simple("a", value, statement),
            "_other.py": "",
            "b.py": simple("b", before="from . import _other"),
        }
    )
    assert text(box, "a") == "old"
    other = offers(box)["b"]
    write(box.path, {"_util.py": "VALUE = 'newer'"})
    assert text(box, "a") == "newer" and offers(box)["b"] is other


def test_folders_do_not_share_helpers_and_files_shadow_no_package(make):
    files = {"json.py": simple("a", "json.dumps(_util.VALUE)", "import json, _util")}
    one, two = make({**files, "_util.py": "VALUE = 1"}, "one"), make({**files, "_util.py": "VALUE = 2"}, "two")
    assert (text(one, "a"), text(two, "a")) == ("1", "2")


def test_a_helper_that_is_written_later_is_found(make):
    box = make({"a.py": simple("a", before="import _later")})
    assert problems(box) == [("a.py", 2, "ModuleNotFoundError: No module named '_later'")]
    write(box.path, {"_later.py": ""})
    assert "a" in offers(box)


def test_bytecode_hides_no_edit(make):
    box = make({"a.py": simple("a", "_v.V", "import _v"), "_v.py": "V = '1'"})
    py_compile.compile(helper := box.path / "_v.py")
    before = helper.stat()
    assert text(box, "a") == "1"
    helper.write_text("V = '2'")
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    box.refresh(everything=True)
    assert text(box, "a") == "2"


def test_what_is_skipped(make):
    names = ".git/a .a env/a __pycache__/a node_modules/a tests/a test_a a_test conftest setup _a _lib/a"
    files = {f"{name}.py": "1 / 0" for name in names.split()}
    box = make({**files, "env/pyvenv.cfg": "", "good.py": "\ufeff" + simple("good")})
    assert list(offers(box)) == ["good"] and not problems(box)


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("\n".join(["x = 1", "def half("]), 2, "SyntaxError"),
        ("x = 1\n1 / 0", 2, "ZeroDivisionError"),
        ("import sys\nsys.exit(4)", 2, "sys.exit(4)"),
        ("import absent_package", 1, "requirements.txt"),
        ("\0\0", 1, "null bytes"),
        ("import json\njson.loads('')", 2, "JSONDecodeError"),
        (simple("café"), 3, "cannot be a tool's name"),
        ("x = 1\nmcp_tool = {'name': 'a'}", 2, "needs “execute”"),
        ("mcp_tool = {'name': 'a', 'execute': len, 'input_schema': {}}", 1, "did you mean inputSchema?"),
        ("mcp_tool = {'name': 'a', 'execute': len, 'inputSchema': {}}", 1, '"type": "object"'),
        ("mcp_tools = 3", 1, "not a"),
        ("from mcp_desk.toolbox import resource\n@resource('a://{b}')\ndef a(c): ...", 2, "Mismatch"),
    ],
)
def test_a_bad_file_is_placed_and_the_others_work(make, source, line, message):
    box = make({"bad.py": source, "good.py": simple("good")})
    [problem] = problems(box)
    assert problem[:2] == ("bad.py", line) and message in problem[2]
    assert text(box, "good") == "ok"


@pytest.mark.anyio
async def test_an_import_that_hangs_holds_up_no_other_and_counts_when_it_ends(make, monkeypatch):
    monkeypatch.setattr(folder, "PATIENCE", 0.5)
    waiting = "import os, time\nwhile not os.path.exists(__file__ + '.go'): time.sleep(0.01)"
    box = make({"a.py": simple("a", before=waiting), "b.py": simple("b")})
    await until(lambda: "b" in offers(box))
    assert [each[:2] for each in problems(box)] == [("a.py", 3)]
    (box.path / "a.py.go").touch()
    await until(lambda: "a" in offers(box) and not problems(box))


def test_requirements_are_prepared_first_and_again_when_they_change(make):
    seen = []

    def prepare(path):
        seen.append((path / "requirements.txt").read_text())
        if seen[-1] == "wrong":
            raise DeskError("It could not be installed.")

    box = make({"requirements.txt": "wrong", "a.py": simple("a")}, prepare=prepare)
    assert problems(box) == [("requirements.txt", 1, "It could not be installed.")]
    before = offers(box)["a"]
    write(box.path, {"requirements.txt": "mended"})
    assert not problems(box) and offers(box)["a"] is not before and seen == ["wrong", "mended"]


def test_a_folder_that_goes_and_comes_back(make):
    box = make({"a.py": simple("a")})
    assert offers(box)
    shutil.rmtree(box.path)
    assert "cannot be read" in problems(box)[0][2] and not offers(box)
    write(box.path, {"a.py": simple("a")})
    assert offers(box) and not problems(box)


def test_a_copy_repeats_a_name_and_the_original_keeps_it(tmp_path):
    write(tmp_path / "box", {"sub/a.py": simple("a"), "sub/a copy.py": simple("a")})
    box = Toolbox(scan_paths=[tmp_path / "box", tmp_path / "box/sub"])
    box.rescan()
    [source], [problem] = box.status()["sources"], box.status()["problems"]
    assert (Path(source["file"]).name, Path(problem["file"]).name, problem["line"]) == ("a.py", "a copy.py", 3)
    assert "already defined in a.py, line 3" in problem["message"]
    with pytest.raises(ValueError, match="already a tool"):
        box.register_tool({"name": "a", "execute": len})
    box.remove_scan_path(tmp_path / "box")
    assert len(box.status()["sources"]) == 1
    box.remove_scan_path(tmp_path / "box/sub")
    assert box.status() == {"folders": [], "sources": [], "problems": []}
