import base64
import csv
import json
import struct
import zlib
from pathlib import Path

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QDesktopServices, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog

from mcp_desk.ui.content.view import ContentView
from mcp_desk.ui.kit.focus import move_focus
from tests.support import find


def text(*texts):
    return {"content": [{"type": "text", "text": each} for each in texts]}


def png(width=30, height=20):
    image, buffer = QImage(width, height, QImage.Format.Format_RGB32), QBuffer()
    image.fill(0xFF00FF)
    image.save(buffer, "PNG")
    return buffer.data().data()


def image(data, mime="image/png"):
    return {"content": [{"type": "image", "data": base64.b64encode(data).decode(), "mimeType": mime}]}


@pytest.fixture
def view(bot):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    view = ContentView()
    bot.addWidget(view)
    view.resize(420, 330)
    view.show()
    return view


@pytest.fixture
def opened(monkeypatch):
    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: urls.append(url) or True)
    return urls


def views(view):
    bar = find(view, "Result views")
    return " ".join(("*" if index == bar.currentIndex() else "") + bar.tabText(index) for index in range(bar.count()))


def choose(bot, view, title):
    bar = find(view, "Result views")
    bot.mouseClick(bar, Qt.LeftButton, pos=bar.tabRect(views(view).replace("*", "").split().index(title)).center())


def preview(view):
    return find(view, "Result preview").toPlainText()


def click_words(bot, view, words):
    feed = find(view, "Result preview")
    bot.waitUntil(lambda: words in feed.toPlainText())
    cursor = feed.document().find(words)
    cursor.setPosition(cursor.selectionStart() + 1)
    feed.setTextCursor(cursor)
    point = feed.cursorRect(cursor).center() + QPoint(2, 0)
    bot.mouseMove(feed.viewport(), point)
    bot.mouseClick(feed.viewport(), Qt.LeftButton, pos=point)


def save(view, path):
    """Returns the name that was suggested."""
    find(view, "Save").click()
    dialog = next(dialog for dialog in view.findChildren(QFileDialog) if dialog.isVisible())
    suggested = Path(dialog.selectedFiles()[0]).name
    dialog.fileSelected.emit(str(path))
    dialog.close()
    return suggested


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (text("hello"), "*Text Raw"),
        (text("[1] A footnote"), "*Text Raw"),
        (text('{"cut": "sho'), "*Text Raw"),
        (text("# a comment\nkey:\n- value"), "Markdown *Text Raw"),
        (text("# Title\n\nSome **bold** words"), "*Markdown Text Raw"),
        (text('{"a": 1}'), "Text *JSON Raw"),
        (text('[{"a": 1}]'), "Text *JSON Table Raw"),
        (text("one", "two"), "*Preview Text Raw"),
        (text("Done") | {"structuredContent": {"ok": True}}, "*Text JSON Raw"),
        ({"content": [], "structuredContent": {"rows": [{"a": 1}]}}, "*JSON Table Raw"),
        ({"content": []}, "*Text Raw"),
        ({"unknown": 1}, "*Text Raw"),
        ({"content": "hello"}, "*Preview Raw"),
        ({"contents": [{"uri": "a://b", "text": "plain"}]}, "Preview *Text Raw"),
    ],
)
def test_only_the_views_that_apply_are_offered_and_the_best_is_chosen(bot, view, result, expected):
    view.show_result(result)
    assert views(view) == expected
    choose(bot, view, "Raw")
    assert json.loads(find(view, "Raw result").text()) == result


def test_the_users_choice_lasts_where_it_applies(bot, view):
    view.show_result(text('[{"a": 1}]'))
    choose(bot, view, "Table")
    view.show_result(text("plain"))
    assert (views(view), view.text(), view.accessibleDescription()) == ("*Text Raw", "plain", "plain")
    view.show_result(text('[{"b": 2}]'))
    assert find(view, "Result table").model().headerData(0, Qt.Horizontal) == "b"


def test_numbers_in_json_text_stay_exact_at_any_size(bot, view):
    row = '{"n":9223372036854775001,"f":0.10000000000000000001}'
    for rows in (1, 5000):
        view.show_result(text(f"[{','.join([row] * rows)}]"))
        bot.waitUntil(lambda: "*JSON" in views(view) and bool(find(view, "Result JSON").text()))
        shown = find(view, "Result JSON").text()
        assert shown.count("9223372036854775001") == shown.count("0.10000000000000000001") == rows


def test_a_table_sorts_and_saves_without_formulas(bot, view, qtmodeltester, tmp_path):
    rows = [{"n": 10, "=s": "=1+1"}, {"=s": "a,\n日"}, {"n": -2, "=s": " @x"}, {"n": 9, "=s": [1]}]
    view.show_result(text(json.dumps(rows)), "../list items")
    choose(bot, view, "Table")
    table = find(view, "Result table")
    qtmodeltester.check(table.model())
    table.setCurrentIndex(table.model().index(0, 0))
    bot.keyClick(table, Qt.Key_Space)
    path = tmp_path / "out.csv"
    assert save(view, path) == "list-items.csv"
    bot.waitUntil(path.exists)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["n", "'=s"], ["-2", "' @x"], ["9", "[1]"], ["10", "'=1+1"], ["", "a,\n日"]]


def test_a_long_table_sorts_in_the_background(bot, view):
    view.show_result({"content": [], "structuredContent": [{"n": n * 7 % 25_001} for n in range(25_001)]})
    bot.waitUntil(lambda: "Table" in views(view), timeout=20_000)
    choose(bot, view, "Table")
    model = (table := find(view, "Result table")).model()
    table.sortByColumn(0, Qt.DescendingOrder)
    bot.waitUntil(lambda: model.index(0, 0).data() == "25000")
    assert [model.index(row, 0).data() for row in (12_000, 25_000)] == ["13000", "0"]


def test_markdown_has_no_html_or_images_and_opens_only_the_web(bot, view, opened, tmp_path):
    (path := tmp_path / "secret.png").write_bytes(png())
    links = "[web](https://example.test/a) [disk](file:///nowhere) [forged](action:0)"
    view.show_result(text(f"# Title\n\n<b>raw</b> ![pic]({path.as_posix()})\n\n{links}"))
    assert "<b>raw</b> [image: pic]" in preview(view)
    assert "<img" not in find(view, "Result preview").toHtml()
    for words in ("disk", "forged", "web"):
        click_words(bot, view, words)
    assert [url.toString() for url in opened] == ["https://example.test/a"]
    assert find(view, "Link address").text() == "https://example.test/a"


def test_an_image_is_shown_copied_saved_and_opened(bot, view, opened, tmp_path):
    view.show_result(image(data := png()), "shot")
    click_words(bot, view, "Open")
    assert "30 × 20" in preview(view)
    assert "<img" in find(view, "Result preview").toHtml()
    bot.waitUntil(lambda: bool(opened))
    assert Path(opened[0].toLocalFile()).read_bytes() == data
    path = tmp_path / "saved.png"
    assert save(view, path) == "shot.png"
    bot.waitUntil(path.exists)
    assert path.read_bytes() == data
    find(view, "Copy").click()
    bot.waitUntil(lambda: QApplication.clipboard().image().width() == 30)


def test_bombs_and_svg_are_not_decoded(bot, view):
    data = png()
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + data[24:29]
    view.show_result(image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]))
    bot.waitUntil(lambda: "30000 × 30000 is more than 50 megapixels" in preview(view))
    view.show_result(image(b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'))
    bot.waitUntil(lambda: "is not a PNG" in preview(view))


def test_a_file_is_opened_only_as_a_harmless_type(bot, view, opened):
    blob = {"uri": "file:///run.bat", "blob": "AAAA"}
    view.show_result({"contents": [blob | {"mimeType": "application/x-bat"}]})
    assert "Save…" in preview(view)
    assert "Open" not in preview(view)
    view.show_result({"contents": [blob | {"mimeType": "audio/wav"}]}, "run.bat")
    click_words(bot, view, "Open")
    bot.waitUntil(lambda: bool(opened))
    assert Path(opened[0].toLocalFile()).suffixes == [".wav"]


def test_a_failed_save_says_why(bot, view, tmp_path):
    (tmp_path / "file").touch()
    view.show_result(text("hello"))
    save(view, tmp_path / "file" / "out.txt")
    bot.waitUntil(lambda: "Could not write" in find(view, "Result notice").text())


def test_a_link_is_read_only_where_that_is_possible(bot, view):
    view.show_result({"content": [{"type": "resource_link", "uri": "demo://a b", "name": "<i>A</i>"}]})
    assert "<i>A</i>" in preview(view)
    assert "Read" not in preview(view)
    view.set_links_readable(True)
    with bot.waitSignal(view.resource_requested) as signal:
        click_words(bot, view, "Read")
    assert signal.args == ["demo://a b"]


def test_roles_and_flaws_are_shown(view):
    view.show_result({"messages": [{"role": "user", "content": {"type": "text", "text": 5}}]})
    assert preview(view).startswith("User\nAs sent\nmessages[0].content.text is a number, not a string.\n{")


def test_thousands_of_blocks_come_a_page_at_a_time(bot, view):
    view.show_result(text(*(f"block {number}." for number in range(5000))))
    assert view.text().endswith("block 4999.")
    bot.waitUntil(lambda: "block 0." in preview(view))
    assert "block 150." not in preview(view)
    bar = find(view, "Result preview").verticalScrollBar()
    bot.waitUntil(lambda: bar.setValue(bar.maximum()) or "block 150." in preview(view))
    bot.keySequence(find(view, "Result preview"), QKeySequence(QKeySequence.StandardKey.Find))
    bot.keyClicks(find(view, "Find"), "block 4999")
    assert find(view, "Matches").text() == "1 of 1"


def test_a_long_block_leads_to_its_whole_text(bot, view):
    view.show_result(text("short", "word " * 2000))
    click_words(bot, view, "Show all 10,000 characters")
    assert find(view, "Result text").text() == view.text()
    find(view, "Copy").click()
    assert QApplication.clipboard().text() == "short\n" + "word " * 2000


def test_markdown_that_would_take_long_to_render_stays_text(view):
    view.show_result(text("# Title\n\n|a|b|\n|---|---|\n" + "|1|2|\n" * 1000))
    assert views(view) == "*Text Raw"


def test_a_links_address_cannot_pass_for_another_site(bot, view, opened):
    view.show_result(text("# Title\n\n[web](https://bank.test@other.test:81/a)"))
    click_words(bot, view, "web")
    assert find(view, "Link address").text() == "https://other.test:81/a"


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "BMP"])
def test_other_image_formats_are_known_by_their_data(bot, view, kind):
    buffer = QBuffer()
    assert QImage.fromData(png()).save(buffer, kind)
    view.show_result(image(buffer.data().data()))
    bot.waitUntil(lambda: "30 × 20" in preview(view))


def test_tab_goes_through_the_bar_then_the_search_of_a_view_built_late(bot, view):
    with bot.waitActive(view):
        view.activateWindow()
    view.show_result({"content": [{"type": "text", "text": "words"}]})
    choose(bot, view, "Raw")
    find(view, "Raw result").open_search()
    find(view, "Result views").setFocus()
    bot.waitUntil(lambda: find(view, "Next match").x() > 0)
    order = []
    for _ in range(7):
        move_focus(view, forward=True)
        order.append(QApplication.focusWidget().accessibleName())
    assert order == ["Copy", "Save", "Raw result", "Find", "Previous match", "Next match", "Close search"]


def test_a_very_long_result_is_copied_exactly(bot, view):
    words = "é 検索 👩 \r\n" * 300_000
    view.show_result(text(words))
    bot.waitUntil(lambda: find(view, "Result text") is not None and find(view, "Result text").text() == words)
    find(view, "Copy").click()
    try:
        bot.waitUntil(lambda: QApplication.clipboard().text() == words)
    finally:
        QApplication.clipboard().clear()  # the offscreen platform's clipboard outlives Python
