from itertools import combinations

from mcp_desk.registry.entry import is_newer, read_entry
from mcp_desk.registry.ranking import ranked
from tests.fixture_servers.registry import listed

BEST_FIRST = [
    listed("example.acme/mcp"),
    listed("io.github.zed/acme-mcp-server"),
    listed("io.github.yan/acme-tools"),
    listed("io.github.xi/acmeish"),
    listed("io.github.al/orders", description="Orders from ACME, in Straße order."),
    listed("io.github.bo/acme", status="deprecated"),
]
ENTRIES = [read_entry(each)[0] for each in (*BEST_FIRST, listed("com.gone/acme", status="deleted"))][::-1]


def names(typed, added=()):
    return [entry.name for entry in ranked(ENTRIES, typed, added)]


def test_the_maker_comes_first_then_names_then_descriptions_then_the_deprecated():
    assert names("Acme") == [each["server"]["name"] for each in BEST_FIRST]


def test_every_word_must_be_there_and_the_common_namespace_does_not_count():
    assert names("strasse acme") == ["io.github.al/orders"]
    assert names("git") == []
    assert names("io.github.xi") == ["io.github.xi/acmeish"]


def test_with_no_words_what_is_added_comes_first():
    assert names(" ", {"io.github.xi/acmeish"})[:2] == ["io.github.xi/acmeish", "example.acme/mcp"]


def test_versions_are_ordered_as_numbers_where_they_can_be():
    rising = ["0.9.0", "1.0.0-beta.2", "1.0.0-beta.10", "1.0.0-rc.1", "1.0.0", "v1.9.0", "1.10.0"]
    assert all(is_newer(late, early) and not is_newer(early, late) for early, late in combinations(rising, 2))
    assert not is_newer("1.0.0+b", "1.0.0+a") and not is_newer("spring", "spring")
    assert is_newer("autumn", "spring")


def test_a_long_domain_is_cut_so_that_it_cannot_pass_for_another():
    assert read_entry(listed("example.other.padding.com.acme/x"))[0].byline(15) == "….other.example"
    assert read_entry(listed("io.github.acme/x"))[0].byline(15) == "@acme"
