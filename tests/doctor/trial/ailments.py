import sys

from tests.support import ROOT

AILING = str(ROOT / "tests/fixture_servers/ailing.py")


def ailing(*args, **more):
    return {"command": sys.executable, "args": [AILING, *args], **more}
