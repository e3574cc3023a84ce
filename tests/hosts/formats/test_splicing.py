"""The promises that the TOML and YAML editors both make, on seeded files in every spelling."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.hosts.formats.toml_editor import TomlEditor
from mcp_desk.hosts.formats.yaml_editor import YamlEditor
from tests.hosts.editing import is_one_insertion, texts, values_of

MAP = ("servers",)
lookalikes = st.sampled_from(["no", "1.0", "a: b", "null", "0x1F", "1_000", "~", "<<", "-", "12:30", "\x7f\x85\u2028"])
entries = st.dictionaries(texts, values_of(st.booleans() | st.integers(2, 999) | texts | lookalikes), max_size=3)


def quoted(text):
    return re.sub("[\x7f\x85\u2028]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def toml_file(rng, data):
    def key(*names):
        bare = rng.random() < 0.7
        return rng.choice([".", " . "]).join(n if bare and re.fullmatch("[ab-]+", n) else quoted(n) for n in names)

    def inline(value):
        if isinstance(value, dict):
            pairs = (f"{key(*names)} = {inline(item)}" for names, item in dotted(value))
            return "{" + rng.choice(["", " "]) + rng.choice([",", ", "]).join(pairs) + rng.choice(["", " "]) + "}"
        if isinstance(value, list):
            gaps = ["", " ", "\n  ", " # ], 'c\n  "]
            inside = ",".join(rng.choice(gaps) + inline(item) + rng.choice(["", "", *gaps]) for item in value)
            return f"[{inside}{rng.choice(['', ',']) if value else ''}{rng.choice(gaps)}]"
        if isinstance(value, str) and "'" not in value and value.replace("\n", "").isprintable() and rng.random() < 0.5:
            return f"'''\n{value}'''" if "\n" in value else f"'{value}'"
        return rng.choice([quoted(value), f'""{quoted(value)}""']) if isinstance(value, str) else json.dumps(value)

    def dotted(table):
        for name, item in table.items():
            if isinstance(item, dict) and item and rng.random() < 0.4:
                yield from (((name, *names), leaf) for names, leaf in dotted(item))
            else:
                yield (name,), item

    def line(code):
        return rng.choice(["", "", "\n", "# [c]\n", "  "]) + code + rng.choice(["\n", "\n", " # c\n", "\n# c\n\n"])

    def tables(route, table):
        below = {name: item for name, item in table.items() if isinstance(item, dict) and rng.random() < 0.7}
        own = {name: item for name, item in table.items() if name not in below}
        head = line(f"[{key(*route)}]") if route and (own or not below or rng.random() < 0.3) else ""
        yield head + "".join(line(f"{key(*names)} = {inline(item)}") for names, item in dotted(own))
        for name, item in below.items():
            yield from tables((*route, name), item)

    top, *others = tables((), data)
    rng.shuffle(others)
    return rng.choice(["", "when = 1979-05-27 07:32:00Z\n"]) + top + "".join(others)


def yaml_file(rng, data):
    def flow(value, column):
        if isinstance(value, str):
            if re.fullmatch("[ab]+", value):
                return value
            return "'" + value.replace("'", "''") + "'" if value.isprintable() and rng.random() < 0.5 else quoted(value)
        if not isinstance(value, dict | list):
            return json.dumps(value)
        is_map, gaps = isinstance(value, dict), ["", " ", "\n" + " " * (column + 1), " # }\n" + " " * (column + 1)]
        parts = [(f"{flow(k, 0)}: " if is_map else "") + flow(v, column) for k, v in members(value)]
        inside = ",".join(rng.choice(gaps) + part for part in parts) + (rng.choice(["", ","]) if parts else "")
        return ("{%s}" if is_map else "[%s]") % (inside + rng.choice(gaps))

    def members(value):
        return value.items() if isinstance(value, dict) else enumerate(value)

    def block(value, column):
        text = ""
        for name, item in members(value):
            is_map, end = (
                isinstance(value, dict),
                rng.choice(["\n", "\n", " # c\n", "\n\n", "\n# c\n", "\n      # c\n"]),
            )
            text += " " * column + (f"{flow(name, 0)}:" if is_map else "-")
            if isinstance(item, dict | list) and item and rng.random() < 0.8:
                inner = block(item, column + rng.choice([2, 4, 0 if is_map and isinstance(item, list) else 3]))
                text += (
                    inner[column + 1 :] if not is_map and rng.random() < 0.7 else rng.choice(["", " &a"]) + end + inner
                )
            elif isinstance(item, str) and re.fullmatch(r"[!-~]+\n?", item) and rng.random() < 0.5:
                text += f" |{'' if item.endswith(chr(10)) else '-'}\n{' ' * column}  {item.strip()}\n"
            else:
                text += f" {flow(item, column)}{end}"
        return text

    text = block(data, 0) if rng.random() < 0.9 else flow(data, 0) + "\n"
    numbers = iter(range(999))
    text = re.sub("&a", lambda _: f"&a{next(numbers)}", text)
    return rng.choice(["", "---\n", "# é😀\n"]) + text + rng.choice(["", "", "...\n"])


FORMATS = {"toml": (TomlEditor(), toml_file, tomllib.loads), "yaml": (YamlEditor(), yaml_file, yaml.safe_load)}


@st.composite
def files(draw, kind):
    """An editor, a text, and a function that reads its servers with another parser."""
    editor, spell, load = FORMATS[kind]
    rng, others = draw(st.randoms(use_true_random=True)), st.dictionaries(texts, entries, max_size=1)
    text = spell(rng, draw(others) | {"servers": draw(st.dictionaries(texts, entries, max_size=3))} | draw(others))
    text = (text if rng.random() < 0.7 else text.rstrip("\n")).replace("\n", rng.choice(["\n", "\r\n"]))
    return editor, text, lambda text: load(text).get("servers") or {}


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=250)
@given(st.data(), entries)
def test_register_only_inserts_and_unregister_gives_back_the_same_bytes(kind, data, entry):
    editor, text, servers = data.draw(files(kind))
    registered = editor.put(text, (*MAP, "new"), entry)
    assert servers(registered) == servers(text) | {"new": entry} == editor.parse(registered, MAP).entries
    assert is_one_insertion(text, registered)
    assert "\r" not in text or "\n" not in registered.replace("\r\n", "")
    assert editor.remove(registered, (*MAP, "new")) == text


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=120)
@given(st.data(), entries)
def test_any_entry_can_be_changed_renamed_removed_and_restored(kind, data, entry):
    editor, text, servers = data.draw(files(kind))
    old = servers(text)
    for name in old:
        keys, others = (*MAP, name), {key: value for key, value in old.items() if key != name}
        grown = {key: grow(value) for key, value in old[name].items()} | entry
        changed, removed = editor.put(text, keys, grown), editor.remove(text, keys)
        assert servers(changed) == others | {name: grown}
        assert servers(editor.put(text, keys, entry)) == others | {name: entry}
        assert servers(editor.rename(text, keys, "a b.c!")) == others | {"a b.c!": old[name]}
        assert servers(removed) == others
        assert servers(editor.restore(removed, keys, text)) == servers(editor.restore(changed, keys, text)) == old


def grow(value):
    if isinstance(value, list):
        return ["first", *value] if len(value) % 2 else [*value, {"last": 2}]
    return {key: grow(item) for key, item in value.items()} | {"more": "no"} if isinstance(value, dict) else value


def test_no_parser_is_imported_for_a_host_that_has_no_file():
    script = (
        "import sys; from mcp_desk.hosts.formats import toml_editor as t, yaml_editor as y; "
        "t.TomlEditor().parse('', ('a',)); y.YamlEditor().parse('', ('a',)); "
        "print({'tomli', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
