from mcp_desk.client import offers
from mcp_desk.client.content import as_text
from tests.support import until


async def tools_of(connection):
    await until(lambda: connection.catalog.listing("tools").live)
    return connection.catalog.listing("tools")


async def test_all_pages_are_listed(connect):
    paged, whole = await tools_of(connect("pages", name="paged")), await tools_of(connect())
    assert [offer.sent for offer in paged.offers] == [offer.sent for offer in whole.offers]


async def test_paging_that_never_ends_stops_and_says_so(connect):
    listing = await tools_of(connect("endless-pages"))
    assert "never end" in listing.problem
    assert listing.offers[0].name == "echo"


async def test_a_list_over_the_limit_is_cut_and_says_so(connect, monkeypatch):
    monkeypatch.setattr(offers, "MAX_OFFERS", 3)
    listing = await tools_of(connect("pages"))
    assert (len(listing.offers), "limit of 3" in listing.problem) == (3, True)


async def test_a_flawed_tool_is_flagged_and_hides_no_other(connect):
    listing = await tools_of(connect("flawed-tools"))
    assert [offer.sent for offer in listing.offers if offer.flaw] == [{"name": "no-schema"}, "nonsense"]
    assert listing.offers[0].name == "echo"


async def test_the_list_follows_change_notifications(connect, use, era):
    connection = connect(era)
    await tools_of(connection)
    await use(connection, "grow")
    await until(lambda: connection.catalog.listing("tools").offers[-1].name == "grown")


async def test_tools_are_remembered_for_the_next_run(connect, desk):
    connection = connect()
    live = await tools_of(connection)
    await until(lambda: desk.connect(connection.server).catalog.listing("tools").offers)
    remembered = desk.connect(connection.server).catalog.listing("tools")
    assert not remembered.live
    assert [offer.sent for offer in remembered.offers] == [offer.sent for offer in live.offers]


async def test_a_template_is_a_form_whose_values_are_escaped(connect, use, era):
    call = await use(connect(era), "note://{title}{?lang}", "resources", title="a b/c")
    assert call.offer.schema["required"] == ["title"]
    assert as_text(call.result) == "note://a%20b%2Fc version 0"


async def test_a_followed_resource_announces_its_changes(connect, use, era):
    connection, updates = connect(era), []
    connection.catalog.updated.listen(updates.append)
    await connection.session()
    await connection.catalog.follow("note://first")
    await use(connection, "touch")
    await until(lambda: updates)
    await connection.catalog.unfollow("note://first")
    assert (updates[0], connection.catalog.followed) == ("note://first", set())


async def test_a_prompt_completes_and_renders(connect, use, era):
    connection = connect(era)
    call = await use(connection, "greet", "prompts", who="Ada")
    assert "Greet Ada" in as_text(call.result)
    assert await connection.catalog.complete(call.offer, "who", "Al", {}) == ["Alan"]


async def test_a_secret_in_a_description_is_masked(connect):
    connection = connect()
    echo = (await tools_of(connection)).offers[0]
    connection.redactor.add([echo.sent["description"]])
    again = (await connection.catalog.load("tools")).offers[0]
    assert (again.description, again.summary, again.sent) == ("[masked]", "[masked]", echo.sent)
