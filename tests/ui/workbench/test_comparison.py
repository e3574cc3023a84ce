from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.offers import Offer
from mcp_desk.traffic.redact import Redactor
from mcp_desk.ui.workbench.comparison import compare


def changes(old, new, secrets=(), **more):
    def run(started, text, **more):
        result = {"content": [{"type": "text", "text": text}], **more}
        return Call("a", Offer.unlisted("tool", "t"), {}, started, outcome=Outcome.OK, result=result)

    return compare(run(2e9, new, **more), run(1e9, old), Redactor(secrets), lambda: None).split("\n")[5:]


def test_a_small_change_in_a_long_text_shows_with_its_neighbours():
    old = "\n".join(map(str, range(100_000)))
    assert changes(old, old.replace("\n500\n", "\nx\n")) == [
        " 497",
        " 498",
        " 499",
        "-500",
        "+x",
        " 501",
        " 502",
        " 503",
    ]


def test_changes_far_apart_are_not_matched_and_huge_results_are_not_compared():
    assert "shown whole" in changes("a" + "\n" * 5000 + "b", "c" + "\n" * 5000 + "d")[0]
    assert changes("x" * 9_000_000, "y") == [" Too large to compare."]


def test_a_change_outside_the_text_shows_and_a_mask_is_no_change():
    assert '+  "structuredContent": 1' in changes("a", "a", structuredContent=1)
    assert changes("[masked]", "hunter2", ["hunter2"]) == [" The same."]
