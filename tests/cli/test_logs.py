import json
import subprocess
import sys
from decimal import Decimal

from tests.traffic.recording import call, note, reply, start


def test_nothing_recorded_is_no_failure_and_makes_no_store(cli, desk):
    done = cli("logs", "--json")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "No traffic has been recorded yet.\n")
    assert not desk.traffic.path.exists()


def test_json_is_every_message_in_order_with_exact_numbers(cli, desk):
    run = start(desk.traffic)
    run.sent(call(1, big=9223372036854775001))
    run.received([*map(note, range(2500)), b'{"jsonrpc":"2.0","id":1,"result":{"n":0.12345678901234567890123}}'])
    run.stderr([b"\xff done"])
    desk.traffic.close()
    request, *notes, answer, last = (
        json.loads(line, parse_float=Decimal) for line in cli("logs", "--json").stdout.splitlines()
    )
    assert request["message"]["params"]["arguments"] == {"big": 9223372036854775001}
    assert [each["message"]["params"]["data"] for each in notes] == list(range(2500))
    assert answer["message"]["result"] == {"n": Decimal("0.12345678901234567890123")}
    assert (answer["entry"], answer["direction"], answer["status"]) == (request["entry"], "received", "ok")
    assert (last["kind"], last["text"], last["mark"]) == ("stderr", "\\xff done", "invalid UTF-8")


def test_text_is_filtered_and_cannot_steer_the_terminal(cli, desk):
    run = start(desk.traffic)
    run.sent(call(1, text="hi"))
    run.received([reply(1, isError=True)])
    run.stderr([b"\x1b[31mred\x1b[0m\x07"])
    start(desk.traffic, "other").stderr([b"elsewhere"])
    desk.traffic.close()
    first, second = cli("logs", "--server", "files").stdout.splitlines()
    assert "MCP Desk -> files  tools/call echo  [error, " in first and first.endswith('{"text":"hi"}')
    assert second.endswith("stderr  red\\x07")
    assert cli("logs", "--filter", "status:error").stdout.splitlines() == [first]


def test_a_bad_filter_and_a_damaged_store_are_explained(cli, desk):
    done = cli("logs", "--filter", "a slower:soon")
    assert done.returncode == 2 and done.stderr.endswith("a slower:soon\n  ^^^^^^^^^^^\n")
    desk.traffic.path.parent.mkdir(exist_ok=True)
    desk.traffic.path.write_bytes(b"not a database" * 100)
    done = cli("logs")
    assert done.returncode == 4 and "traffic.db is damaged" in done.stderr


def test_follow_prints_each_message_once_as_it_comes(desk):
    command = [sys.executable, "-m", "mcp_desk", "logs", "--follow", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as logs:
        try:
            run = start(desk.traffic)
            for record, line in ((run.sent, call(1)), (run.received, reply(1)), (run.received, note("end"))):
                record(line if record == run.sent else [line])
                assert json.loads(logs.stdout.readline())["message"] == json.loads(line)
        finally:
            logs.kill()


def test_an_export_of_either_kind_reads_as_the_log_did(cli, desk, tmp_path):
    run = start(desk.traffic)
    run.sent(call(1))
    run.received([reply(1, isError=True), note("later")])
    desk.traffic.close()
    live, path = cli("logs", "--filter", "status:error").stdout, tmp_path / "out"
    for form in ("--json", "--har"):
        path.write_text(cli("logs", form).stdout, "utf-8")
        assert cli("logs", "--file", path, "--filter", "status:error").stdout == live != ""
    log = json.loads(path.read_bytes())["log"]
    assert (log["version"], [each["response"]["status"] for each in log["entries"]]) == ("1.2", [500, 202])
    assert cli("logs", "--file", tmp_path / "absent").returncode == 4
    assert cli("logs", "--har", "--follow").returncode == 2
