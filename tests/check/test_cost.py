from dataclasses import replace

from mcp_desk.check.cost import of_hosts, of_tools
from mcp_desk.client.memory import Memory
from mcp_desk.hosts.changes.watching import Watching
from mcp_desk.servers.server import Options
from tests.check.samples import real_servers, tool
from tests.support import fixture_server, needs_shared


def test_only_what_a_model_is_given_counts_and_chinese_costs_more_for_each_character():
    english, chinese = "Search the notes by title", "按标题搜索笔记并返回最相关的结果列表以及它们的摘要"
    costs = of_tools(
        [
            tool("a"),
            tool("b", icons=[{"src": "x" * 999}]),
            tool("c", description=english),
            tool("d", description=chinese),
        ]
    )
    assert costs["a"] == costs["b"]
    assert costs["d"] > costs["c"] + 10


@needs_shared
def test_the_estimate_is_near_a_real_tokenizer():
    total = sum(sum(of_tools(tools).values()) for tools in real_servers().values())
    assert abs(total / 114_226 - 1) < 0.02  # as o200k_base counts them


def test_a_host_costs_what_it_is_shown(desk):
    tools = [tool("kept"), tool("hidden")]
    known = fixture_server("listed", "a", name="known", options=Options(hidden_tools=("hidden",)))
    unknown = replace(known, name="unknown", args=("b",))
    Memory(desk.dirs.data, known).keep("tools", {"tools": tools})
    desk.save(known)
    hosts = desk.hosts
    places = [hosts.files.place(host, None) for host in ("cursor", "zed")]
    hosts.apply(hosts.plan.register([unknown, known], places))
    hosts.apply(Watching(hosts.files, desk.library, hosts.history).watch(["known"], places[:1]))
    watched, plain = of_hosts(hosts, desk.library)
    assert (watched.host.id, watched.tools, watched.tokens) == ("cursor", 1, of_tools(tools)["kept"])
    assert (plain.tools, plain.unknown) == (2, ["unknown"])  # only the launcher hides tools
