import re
from importlib import import_module
from pathlib import Path

import pytest

import mcp_desk
from mcp_desk.base.patterns import lazy_regex


def test_a_pattern_is_compiled_on_first_use_with_its_flags():
    assert lazy_regex("a+", re.IGNORECASE).findall("Aa b a") == ["Aa", "a"]
    broken = lazy_regex("(")
    with pytest.raises(re.error):
        broken.search("")


def test_every_pattern_of_ours_compiles():
    root, kind, seen = Path(mcp_desk.__file__).parent, type(lazy_regex("")), 0
    for file in root.rglob("*.py"):
        if "= lazy_regex(" in file.read_text(encoding="utf-8"):
            module = import_module(".".join(file.relative_to(root.parent).with_suffix("").parts))
            seen += sum(each.groups >= 0 for each in vars(module).values() if isinstance(each, kind))
    assert seen > 50
