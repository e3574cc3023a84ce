"""`mcp-desk settings`."""

from argparse import ArgumentParser, Namespace

from mcp_desk.base.preferences import THEMES, Values, amount, checked
lazy from mcp_desk.base.errors import FileError
lazy from mcp_desk.cli.output import say, show, show_json, show_table
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.traffic.retention import Retention

_ABOUT = {
    "theme": ", ".join(THEMES),
    "traffic-days": "how many days traffic is kept",
    "traffic-size": "how much traffic is kept, such as 500 MB or 2 GiB",
    "registry": "the address that Discover searches",
}


def arguments(parser: ArgumentParser) -> None:
    keys = "; ".join(f"{key}: {about}" for key, about in _ABOUT.items())
    parser.add_argument("key", metavar="KEY", nargs="?", type=_key, choices=list(_ABOUT), help=keys)
    parser.add_argument("value", metavar="VALUE", nargs="*", help="its new value, or “default”")
    parser.add_argument("--delete", action="store_true", help="go ahead although a lower limit deletes traffic")
    parser.add_argument("--json", action="store_true", help="print JSON, with the size in bytes")
    parser.epilog = "`mcp-desk hosts --set-path` points a host at another file."


def run(desk: Desk, options: Namespace) -> int:
    if fault := desk.preferences.fault:
        raise fault
    field = (options.key or "").replace("-", "_")
    if options.value:
        _change(desk, field, " ".join(options.value), delete=options.delete)
    values = desk.preferences.now()._asdict()
    shown = values | {"traffic_size": amount(values["traffic_size"]), "registry": values["registry"] or "default"}
    if options.json:
        show_json(values[field] if field else values)
    elif options.value:
        say(f"{options.key} is now {shown[field]}.")
    elif field:
        show(str(shown[field]))
    else:
        show_table([[_key(key), str(value), _ABOUT[_key(key)]] for key, value in shown.items()])
    return 0


def _change(desk: Desk, field: str, typed: str, *, delete: bool) -> None:
    wanted = checked({field: getattr(Values(), field) if typed == "default" else typed})
    before = desk.preferences.now()
    after = before._replace(**wanted)
    if lower := after.traffic_days < before.traffic_days or after.traffic_size < before.traffic_size:
        loss = desk.traffic.loss_under(Retention(after.traffic_days, after.traffic_size))
        if loss.entries and not delete:
            raise FileError(f"{loss.describe()} Add --delete to go ahead. Nothing was changed.")
        if loss.entries:
            say(loss.describe())
    desk.preferences.change(**wanted)
    if lower:
        desk.traffic.tidy()


def _key(text: str) -> str:
    return text.replace("_", "-")
