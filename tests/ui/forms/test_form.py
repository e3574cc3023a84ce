import asyncio
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal

import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QMenu, QWidget
from shiboken6 import isValid

from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.traffic.redact import Redactor
from mcp_desk.ui.kit.controls import action
from tests.forms.samples import CAT, DOG, INTEGER, NULL, SHAPES, STRING, TITLED, exact, list_of, of
from tests.support import find, until

Key, Modifier = Qt.Key, Qt.KeyboardModifier


def enter(form, name, text):
    box = find(form, name)
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text) if text else QTest.keyClick(box, Key.Key_Backspace)


def pick(form, name, text):
    box = find(form, name)
    assert box.findText(text) >= 0, options(box)
    box.setCurrentIndex(box.findText(text))


def options(box):
    return [box.itemText(index) for index in range(box.count())]


def click(form, name):
    find(form, name).click()


def choose(menu_owner, command):
    (menu,) = (menu for menu in menu_owner.findChildren(QMenu) if menu.isVisible())
    item = next(item for item in menu.actions() if item.text() == command)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(item).center())


def command(form, name, text):
    click(form, f"Options for {name}")
    choose(form, text)


def words(form):
    return [each.text() for each in form.findChildren(QLabel) if each.isVisible()]


def switch(form, mode):
    find(form, "Edit as").setCurrentIndex(["Form", "JSON"].index(mode))


def focused():
    return QApplication.focusWidget().accessibleName()


@pytest.mark.parametrize("number", [7, 9223372036854775001, -(10**50)])
def test_an_integer_is_sent_as_a_number_with_every_digit(show, number):
    form = show(of(n=INTEGER))
    enter(form, "n", str(number))
    assert exact(form.value()) == exact({"n": number})


def test_a_decimal_is_the_same_in_every_locale_and_stays_as_typed(show):
    form = show(of(n={"type": "number", "maximum": 0}))
    form.setLocale(QLocale("de_DE"))
    enter(form, "n", "1.2345678901234567890100")
    form.check()
    assert form.value() == {"n": Decimal("1.23456789012345678901")}
    assert find(form, "n").text() == "1.2345678901234567890100"
    enter(form, "n", "1,5")
    with pytest.raises(UsageError, match=r"^n: .* no commas"):
        form.value()


def test_a_referenced_model_gets_nested_fields(show):
    form = show(of(box={"$ref": "#/$defs/Box"}) | {"$defs": {"Box": of(w=INTEGER)}})
    enter(form, "box.w", "3")
    assert form.value() == {"box": {"w": 3}}


def test_text_null_empty_and_not_set_are_all_different(show):
    form = show(of(c={"anyOf": [STRING, NULL], "default": None}))
    enter(form, "c", "red")
    assert form.value() == {"c": "red"}
    command(form, "c", "Set to null")
    assert form.value() == {"c": None} and "null" in words(form)
    command(form, "c", "Set to an empty string")
    assert form.value() == {"c": ""} and "empty" in words(form)
    command(form, "c", "Unset")
    assert form.value() == {} and find(form, "c").placeholderText() == "Not set"
    enter(form, "c", "null")
    assert form.value() == {"c": "null"}
    enter(form, "c", "")
    assert form.value() == {}


def test_untouched_optional_fields_are_not_sent(show):
    form = show(of(tags=list_of(STRING), opts=of("k", k={"const": 1}), n=INTEGER | {"default": 5}))
    assert form.value() == {} and form.check() == []
    assert "default: 5" in find(form, "n").placeholderText()
    command(form, "tags", "Set to an empty list")
    assert form.value() == {"tags": []}


def test_a_referenced_enum_offers_its_choices_null_and_not_set(show):
    form = show(of(size={"anyOf": [NULL, {"$ref": "#/$defs/S"}]}) | {"$defs": {"S": {"enum": ["s", "m"]}}})
    assert options(find(form, "size")) == ["Not set", "s", "m", "null"]
    for choice, value in (("m", {"size": "m"}), ("null", {"size": None}), ("Not set", {})):
        pick(form, "size", choice)
        assert form.value() == value


def test_every_branch_of_a_union_can_be_sent(show):
    form = show(of(v={"anyOf": [INTEGER, STRING], "default": 2}))
    enter(form, "v", "2")
    assert form.value() == {"v": 2}
    pick(form, "Type of v", "string")
    assert form.value() == {"v": "2"}
    enter(form, "v", "auto")
    assert form.value() == {"v": "auto"}


def test_changing_branch_sets_the_discriminator_and_loses_nothing(show):
    form = show(SHAPES["discriminated"])
    enter(form, "pet.name", "Tom")
    enter(form, "pet.lives", "9")
    pick(form, "Type of pet", "dog")
    assert form.value() == {"pet": {"kind": "dog", "name": "Tom"}}
    pick(form, "Type of pet", "cat")
    assert form.value() == {"pet": {"kind": "cat", "lives": 9, "name": "Tom"}}


def test_several_lines_are_sent_exactly(show):
    form = show(of(s=STRING))
    box = find(form, "s")
    one_line = box.height()
    for line, modifier in ((" one", Modifier.NoModifier), ("two ", Modifier.ShiftModifier)):
        QTest.keyClicks(box, line)
        QTest.keyClick(box, Key.Key_Return, modifier)
    assert form.value() == {"s": " one\ntwo \n"}
    assert box.height() > one_line


@pytest.mark.parametrize("text", ["a\r\nb\xa0", "\u2029", "x" * 40_000, "x" * 5_000_000], ids=len)
def test_pasted_text_is_sent_exactly(show, text):
    form = show(of(s=STRING))
    enter(form, "s", "<")
    QApplication.clipboard().setText(text)
    find(form, "s").paste()
    assert form.value() == {"s": "<" + text}


def test_a_boolean_subschema_gets_a_json_editor(show):
    form = show(of(blob=True))
    enter(form, "blob", '{"a": [1')
    with pytest.raises(UsageError, match=r"^blob: is not valid JSON.*line 1, column 9"):
        form.value()
    QTest.keyClicks(find(form, "blob"), "]}")
    assert form.value() == {"blob": {"a": [1]}}


def test_items_are_added_moved_and_removed(show):
    form = show(of(tags=list_of(STRING)))
    for text in "abc":
        click(form, "Add to tags")
        QTest.keyClicks(QApplication.focusWidget(), text)
    QTest.keyClick(QApplication.focusWidget(), Key.Key_Up, Modifier.AltModifier | Modifier.ShiftModifier)
    assert form.value() == {"tags": ["a", "c", "b"]} and focused() == "tags.1"
    command(form, "tags.0", "Move down")
    assert form.value() == {"tags": ["c", "a", "b"]}
    for _ in range(3):
        click(form, "Remove tags.0")
    assert form.value() == {}


def test_a_map_takes_keys_and_refuses_the_same_one_twice(show):
    form = show(of(env={"type": "object", "additionalProperties": INTEGER}))
    for number in "12":
        click(form, "Add to env")
        QTest.keyClicks(QApplication.focusWidget(), "k")
        QTest.keyClick(QApplication.focusWidget(), Key.Key_Tab)
        assert focused() == "env.k"
        QTest.keyClicks(QApplication.focusWidget(), number)
    with pytest.raises(UsageError, match=r"env\.k: appears twice"):
        form.value()
    enter(form, "Key in env", "j")
    assert form.value() == {"env": {"j": 1, "k": 2}}


def test_a_gap_in_a_tuple_does_not_shift_it(show):
    form = show(SHAPES["tuple"])
    enter(form, "t.1", "2")
    with pytest.raises(UsageError, match=r"t\.0: needs a value"):
        form.value()
    enter(form, "t.0", "a")
    assert form.value() == {"t": ["a", 2]}


def test_titled_choices_and_multi_select(show):
    form = show(of(one={"type": "string", "oneOf": TITLED}, many=list_of({"anyOf": TITLED})))
    pick(form, "one", "Green")
    click(form, "many: Green")
    click(form, "many: Red")
    assert form.value() == {"one": "g", "many": ["g", "r"]}
    click(form, "many: Green")
    click(form, "many: Red")
    assert form.value() == {"one": "g"}


def test_recursion_opens_on_demand(show):
    form = show(SHAPES["recursion"])
    click(form, "tree.next")
    click(form, "tree.next.next")
    enter(form, "tree.next.next.name", "deep")
    assert form.value() == {"tree": {"next": {"next": {"name": "deep"}}}}


def test_fields_follow_conditions_and_keep_what_was_typed(show):
    form = show(SHAPES["conditional"])
    pick(form, "to.country", "US")
    enter(form, "to.zip", "12345")
    pick(form, "to.country", "NL")
    enter(form, "to.floor", "2")
    assert form.value() == {"to": {"country": "NL", "floor": 2, "zip": "12345"}}
    click(form, "Remove to.zip")
    assert form.value() == {"to": {"country": "NL", "floor": 2}}


def test_typing_goes_on_while_a_dependent_field_appears(show):
    form = show(SHAPES["dependent"])
    form.focus_first()
    for digit in "4242":
        QTest.keyClicks(QApplication.focusWidget(), digit)
    enter(form, "cvc", "1")
    assert form.value() == {"card": "4242", "cvc": 1}


def test_errors_show_as_the_user_goes_and_missing_values_only_on_request(show, bot):
    form = show(of("name", name=STRING, n=INTEGER | {"maximum": 5}))
    enter(form, "n", "6")
    bot.waitUntil(lambda: "Must be at most 5" in words(form))
    assert "Required" not in words(form)
    assert [str(each) for each in form.check()] == ["name: is required", "n: must be at most 5"]
    assert find(form, "Problem with name").text() == "Required" and focused() == "name"
    assert form.value() == {"n": 6}


def test_check_goes_to_a_problem_on_another_page(show, bot):
    form = show(of(rows=list_of(of(n=INTEGER))))
    form.set_value({"rows": [{"n": 1}] * 75 + [{"n": "x"}]})
    assert [each.path for each in form.check()] == [("rows", 75, "n")]
    assert focused() == "rows.75.n"
    bot.waitUntil(lambda: not find(form, "Problem with rows.75.n").visibleRegion().isEmpty())


def test_a_doubtful_format_warns_and_does_not_block(show):
    form = show(of(at={"type": "string", "format": "date"}))
    enter(form, "at", "31/01/2030")
    assert form.check() == [] and "Does not look like 2030-01-31" in words(form)


def test_json_keeps_unknown_keys_and_wrong_types(show):
    form = show(of(n=INTEGER, s=STRING))
    switch(form, "JSON")
    enter(form, "Arguments as JSON", '{"other": [1.0], "n": "7"}')
    switch(form, "Form")
    enter(form, "s", "x")
    assert exact(form.value()) == exact({"other": [1.0], "n": "7", "s": "x"})


def test_broken_text_survives_the_switch_and_a_draft(show):
    schema = of(n=INTEGER)
    form = show(schema)
    enter(form, "n", "1.2.3")
    switch(form, "JSON")
    switch(form, "Form")
    draft = form.draft()
    switch(form, "JSON")
    enter(form, "Arguments as JSON", "{oops")
    switch(form, "Form")
    assert "line 1, column 2" in find(form, "Problems").text()
    assert find(show(schema, form.draft()), "Arguments as JSON").text() == "{oops"
    assert find(show(schema, draft), "n").text() == "1.2.3"


def test_a_draft_outlives_a_change_of_schema(show):
    form = show(of(a=INTEGER, b=STRING))
    form.set_value({"a": 1, "b": "x"})
    assert show(of(a=INTEGER, c=STRING), form.draft()).value() == {"a": 1, "b": "x"}


@pytest.mark.parametrize("wipe", ["Fill example", "Clear"])
def test_filling_and_clearing_can_be_undone(show, bot, wipe):
    form = show(of("s", s=STRING))
    enter(form, "s", "mine")
    with bot.waitSignal(form.changed):
        click(form, wipe)
    assert form.value() == ({} if wipe == "Clear" else {"s": "example"})
    click(form, "Undo")
    assert form.value() == {"s": "mine"}


@pytest.mark.parametrize("schema", [None, "junk", STRING, {"$ref": "other.json"}])
def test_without_a_usable_schema_there_is_a_json_editor(show, schema):
    form = show(schema)
    assert form.value() == {}
    form.focus_first()
    QApplication.focusWidget().selectAll()
    QTest.keyClicks(QApplication.focusWidget(), '{"a": 1}')
    assert form.value() == {"a": 1}


@pytest.mark.parametrize("schema", [{"type": "object"}, of() | {"additionalProperties": False}])
def test_no_properties_means_no_arguments(show, schema):
    form = show(schema)
    form.focus_first()
    assert "This takes no arguments." in words(form) and form.value() == {}


@pytest.mark.parametrize("name", ["s", "i", "b", "any"])
@pytest.mark.parametrize(("key", "keypad"), [(Key.Key_Return, False), (Key.Key_Enter, True)])
def test_ctrl_enter_reaches_the_window(show, name, key, keypad):
    form, calls = show(SHAPES["scalars"]), []
    action(form, "Call", lambda: calls.append(form.value()), "Ctrl+Enter" if keypad else "Ctrl+Return")
    find(form, name).setFocus()
    modifiers = Modifier.ControlModifier | (Modifier.KeypadModifier if keypad else Modifier.NoModifier)
    QTest.keyClick(find(form, name), key, modifiers)
    assert calls == [{}] and form.value() == {}


def test_tab_follows_what_is_seen_also_for_added_rows(show):
    form = show(of(a=STRING, tags=list_of(STRING), z=True))
    click(form, "Add to tags")
    form.focus_first()
    visited = []
    for _ in range(6):
        visited.append(focused())
        QTest.keyClick(QApplication.focusWidget(), Key.Key_Tab)
    assert visited == ["a", "tags", "tags.0", "Add to tags", "z", "Edit as"]


def test_a_value_nested_past_the_limit_is_kept(show):
    value = {"name": "leaf"}
    for _ in range(300):
        value = {"name": "x", "next": value}
    form = show(SHAPES["recursion"])
    form.set_value({"tree": value})
    assert form.check() == [] and form.value() == {"tree": value}


def test_the_menu_opens_from_the_keyboard(show):
    form = show(of(s=STRING | {"default": "usual"}))
    form.focus_first()
    QTest.keyClick(find(form, "s"), Key.Key_Return, Modifier.AltModifier)
    choose(form, "Use the default")
    assert form.value() == {"s": "usual"}


def test_a_path_can_be_picked(show, tmp_path):
    form = show(of(file=STRING))
    click(form, "Browse for file")
    dialog = form.findChild(QFileDialog)
    dialog.fileSelected.emit((tmp_path / "a.txt").as_posix())
    dialog.close()
    assert form.value() == {"file": str(tmp_path / "a.txt")}


def test_suggestions_come_after_a_pause_and_may_fail(show, bot):
    asked = []

    async def complete(name, typed):
        asked.append((name, typed))
        if typed == "!":
            raise ServerError("gone")
        return [f"{typed}is", f"{typed}ma"]

    form = show(of(city=STRING), complete=complete)
    enter(form, "city", "Par")
    bot.waitUntil(lambda: find(form, "Suggestions").count() == 2)
    QTest.keyClick(find(form, "city"), Key.Key_Down)
    QTest.keyClick(find(form, "city"), Key.Key_Return)
    assert form.value() == {"city": "Paris"} and asked == [("city", "Par")]
    QTest.keyClick(find(form, "city"), Key.Key_Return)
    assert form.value() == {"city": "Paris\n"}
    enter(form, "city", "!")
    bot.waitUntil(lambda: len(asked) == 2)


def test_huge_values_need_few_widgets_and_stay_whole(show):
    form = show(of(s=STRING, items=list_of(INTEGER)))
    value = {"s": "x" * 5_000_000, "items": list(range(10_000))}
    form.set_value(value)
    click(form, "Previous page of items")
    enter(form, "items.9980", "-1")
    value["items"] = [*range(9980), -1, *range(9981, 10_000)]
    assert len(form.findChildren(QLabel)) < 200 and len(find(form, "s").toPlainText()) < 2000
    switch(form, "JSON")
    assert form.value() == value


def test_a_servers_text_stays_text(show):
    form = show(of(**{"<b>k": STRING | {"description": "<img src=x>"}}))
    ours = [each for each in form.findChildren(QLabel) if "<" in each.text()]
    assert [each.textFormat() for each in ours] == [Qt.TextFormat.PlainText] * 2
    assert not any("<img" in each.toolTip() or "<b>" in each.toolTip() for each in ours)


def test_building_a_form_does_not_import_the_validator():
    script = f"""
import sys
from PySide6.QtWidgets import QApplication
from mcp_desk.ui.forms.form import SchemaForm
app = QApplication([])
SchemaForm({SHAPES["conditional"]!r}).grab()
print(sorted({{"jsonschema", "regex"}} & sys.modules.keys()))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"


def test_a_wrapped_text_shows_every_line_and_stays_in_sight_as_it_grows(show, bot):
    form = show(of(a=STRING, b=STRING, c=STRING, d=STRING, e=STRING))
    box = find(form, "e")
    box.setFocus()

    def whole():
        assert box.verticalScrollBar().value() == 0 and box.viewport().rect().contains(box.cursorRect())
        assert box.visibleRegion().boundingRect().height() == box.height()

    form.resize(form.width() + 120, 330)  # with a wide font it opens as narrow as it can be
    text = "a few words "
    QTest.keyClicks(box, text * (box.width() * 4 // box.fontMetrics().horizontalAdvance(text)))  # in any font
    bot.waitUntil(whole)
    height = box.height()
    form.resize(form.width() - 120, 330)
    bot.waitUntil(lambda: box.height() > height)
    bot.waitUntil(whole)


def test_an_optional_constant_in_a_branch_is_sent_only_if_it_tells_branches_apart(show):
    forced = {"const": True}
    branches = [of(kind={"const": kind}, name=STRING, force=forced) for kind in ("keep", "delete")]
    form = show(of(do={"oneOf": branches}))
    enter(form, "do.name", "x")
    assert form.value() == {"do": {"kind": "keep", "name": "x"}}
    form = show(of(do={"oneOf": [of(kind={"const": "keep"}, name=STRING), of(kind={"enum": ["cut", "copy"]})]}))
    enter(form, "do.name", "x")
    assert form.value() == {"do": {"kind": "keep", "name": "x"}}
    form = show(of(to={"anyOf": [of(name=STRING, force=forced), STRING]}))
    enter(form, "to.name", "x")
    assert form.value() == {"to": {"name": "x"}}


def test_the_first_branch_can_be_chosen_though_it_shows_already(show):
    form = show(of("pet", pet={"oneOf": [DOG, CAT]}))
    assert form.value() == {}
    picker = find(form, "Type of pet")
    picker.showPopup()
    QTest.keyClick(picker.view(), Key.Key_Return)
    assert form.value() == {"pet": {"kind": "dog"}}


def test_broken_text_does_not_become_a_string_in_another_branch(show):
    form = show(of(x={"oneOf": [of("t", t={"const": tag}, free=True, n=INTEGER) for tag in "ab"]}))
    enter(form, "x.free", "[1,")
    enter(form, "x.n", "1,5")
    pick(form, "Type of x", "b")
    assert (find(form, "x.free").text(), find(form, "x.n").text()) == ("[1,", "1,5")
    with pytest.raises(UsageError, match="not valid JSON"):
        form.value()


def test_broken_json_is_not_sent_as_a_string_from_the_json_side(show):
    form = show(of(free=True))
    enter(form, "free", "[1,")
    switch(form, "JSON")
    with pytest.raises(UsageError, match="free: is not valid JSON"):
        form.value()
    switch(form, "Form")
    assert find(form, "free").text() == "[1,"


def test_a_value_without_a_key_is_not_sent_under_an_empty_one(show):
    form = show(of(m={"type": "object", "additionalProperties": STRING}))
    click(form, "Add to m")
    enter(form, "m.", "v")
    with pytest.raises(UsageError, match="needs a key"):
        form.value()
    form.set_value({"m": {"": "v"}})
    assert form.value() == {"m": {"": "v"}}


def test_a_key_twice_in_json_is_refused(show):
    form = show(of(a=INTEGER))
    switch(form, "JSON")
    enter(form, "Arguments as JSON", '{"a": 1, "a": 2}')
    with pytest.raises(UsageError, match='has the key "a" twice'):
        form.value()


def test_a_tuple_of_fixed_length_offers_no_more_items(show):
    form = show(of(pair={"type": "array", "prefixItems": [INTEGER, STRING], "maxItems": 2}))
    assert not any(each.accessibleName() == "Add to pair" for each in form.findChildren(QWidget))


def test_loading_a_past_run_over_what_was_typed_can_be_undone(show):
    form = show(of(s=STRING))
    enter(form, "s", "mine")
    form.set_value({"s": "old"})
    click(form, "Undo")
    assert form.value() == {"s": "mine"}


def test_a_format_does_not_doubt_what_the_pattern_takes(show):
    form = show(of(at=STRING | {"format": "time", "pattern": r"^\d\d:\d\d$"}))
    enter(form, "at", "09:30")
    assert form.check() == []
    assert not any("look like" in word for word in words(form))


def test_enter_adds_no_line_to_a_position_of_a_tuple(show):
    form = show(of(t={"type": "array", "prefixItems": [STRING]}))
    enter(form, "t.0", "a")
    QTest.keyClick(find(form, "t.0"), Key.Key_Return)
    assert form.value() == {"t": ["a"]}


def test_a_secret_that_the_schema_repeats_is_masked_in_its_words_and_hints(show):
    secret = "hunter2-" + "0123456789" * 10
    fields = {
        "url": {"type": "string", "default": f"db://{secret}", "description": f"By default {secret}"},
        "key": {"type": "string", "examples": [secret]},
    }
    form = show({"type": "object", "properties": fields}, mask=Redactor([secret]).text)
    assert find(form, "url").placeholderText() == "Not set · default: [masked]"
    assert find(form, "key").placeholderText() == "Not set · like [masked]"
    assert not [each for each in form.findChildren(QLabel) if "hunter2" in each.text() + each.toolTip()]


def test_a_secret_default_is_neither_shown_nor_put_in_the_form(show):
    known = "hunter2-0123456789"
    fields = {
        "api_key": {"type": "string", "default": "only-the-server-knows"},
        "limit": {"type": "integer", "default": 7},
        "login": {"type": "object", "default": {"password": "inside-an-object"}},
        "url": {"type": "string", "default": f"db://{known}", "examples": [known]},
    }
    form = show({"type": "object", "properties": fields}, mask=Redactor([known]).text)
    assert find(form, "api_key").placeholderText() == "Not set · default: [masked]"
    for name in fields:
        click(form, f"Options for {name}")
        (menu,) = (menu for menu in form.findChildren(QMenu) if menu.isVisible())
        assert ("Use the default" in [item.text() for item in menu.actions()]) == (name == "limit")
        menu.close()
    click(form, "Fill example")
    assert form.value() == {"limit": 7}
    form = show({"type": "object", "properties": fields, "required": list(fields)}, mask=Redactor([known]).text)
    click(form, "Fill example")
    assert form.value() == {"api_key": "example", "limit": 7, "login": {}, "url": "example"}


def test_suggestions_that_come_after_their_box_is_deleted_are_dropped(show, bot):
    asking = []

    async def complete(name, typed):
        asking.append(asyncio.current_task())
        with suppress(asyncio.CancelledError):  # as when the answer comes at that very moment
            await asyncio.Event().wait()
        await until(lambda: not isValid(box))
        return ["late"]

    form = show(of(city=STRING), complete=complete)
    box = find(form, "city")
    enter(form, "city", "P")
    bot.waitUntil(lambda: bool(asking))
    click(form, "Clear")
    bot.waitUntil(asking[0].done)
    assert asking[0].exception() is None
