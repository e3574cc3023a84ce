"""The VONAGE_... variables. An error names a variable and never shows its value, which may be a secret."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from uuid import UUID

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from mcp_desk.toolbox import ToolError


def _private_key(value: str) -> str:
    if "-----BEGIN" in value:
        content = value.replace("\\n", "\n").encode()  # one-line settings hold line breaks as \n
    else:
        content = Path(os.path.expanduser(value)).read_bytes()  # noqa: PTH111 (Path's raises for an unknown user)
    key = pem.load_pem_private_key(content, password=None)
    if not isinstance(key, RSAPrivateKey):
        raise ValueError
    return key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()).decode()


def _matching(pattern: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError
        return value

    return check


def _own_number(value: str) -> str:
    """The + is optional here, because Vonage's dashboard shows your own numbers without it."""
    return _matching(r"[1-9][0-9]{2,14}")(re.sub(r"[ ().-]", "", value).removeprefix("+"))


def _sms_sender(value: str) -> str:
    return _matching(r"[A-Za-z0-9 ._&-]{1,11}")(value) if re.search("[A-Za-z]", value) else _own_number(value)


# Each variable's reader, and what it must hold.
VARIABLES: dict[str, tuple[Callable[[str], str], str]] = {
    "VONAGE_APPLICATION_ID": (lambda value: str(UUID(value)), "the ID of your Vonage application, a UUID"),
    "VONAGE_PRIVATE_KEY": (_private_key, "the full path of the application's private key file, or that file's text"),
    "VONAGE_SMS_SENDER": (_sms_sender, "your Vonage number with its country code, or a name of up to 11 characters"),
    "VONAGE_WHATSAPP_NUMBER": (_own_number, "your WhatsApp Business number with its country code"),
    "VONAGE_RCS_SENDER_ID": (_matching(r"[A-Za-z0-9_&-]+"), "the sender ID of your RCS agent, without spaces"),
    "VONAGE_BRAND": (_matching(r"[^/{}:$]{1,16}"), "the name shown with a verification code, up to 16 characters"),
    "VONAGE_API_HOST": (_matching(r"[A-Za-z0-9.-]+(:[0-9]{1,5})?"), "a host name without https://, or nothing"),
}
OPTIONAL = {"VONAGE_API_HOST"}


def read(*names: str) -> dict[str, str]:
    """The values of these variables, or one error that names every one that is missing or malformed."""
    values, problems = {}, []
    for name in names:
        reader, meaning = VARIABLES[name]
        if value := os.environ.get(name, "").strip():
            try:
                values[name] = reader(value)
            except OSError:
                problems.append(f"{name} names no file that can be read. Set it to {meaning}.")
            except ValueError, TypeError, UnsupportedAlgorithm:
                problems.append(f"{name} is malformed. Set it to {meaning}.")
        elif name not in OPTIONAL:
            problems.append(f"{name} is not set. Set it to {meaning}.")
    if problems:
        raise ToolError("\n".join([*problems, "Nothing was sent. Restart the server once its variables are right."]))
    return values
