"""Phone numbers as people write them, turned into E.164."""

import re
import unicodedata
from typing import Annotated

import phonenumbers
from pydantic import Field

from mcp_desk.toolbox import ToolError

Number = Annotated[str, Field(description="A phone number with + and its country code, such as +44 7700 900123.")]


def e164(written: str) -> str:
    """`+44 (0)7700 900-123` becomes `+447700900123`."""
    # Address books add invisible direction marks (Cf), odd spaces (Zs) and dashes (Pd).
    kept = "".join(char for char in written.strip() if unicodedata.category(char) not in ("Cf", "Zs", "Pd"))
    bare = re.sub(r"[().]", "", kept)
    shown = repr(written[:40])
    # Checked first, because the library would dial letters as on a keypad and drop an extension.
    if not re.fullmatch(r"\+?[0-9]+", bare):
        raise ToolError(f"{shown} is not a phone number. Give +, the country code and digits, such as +447700900123.")
    if not bare.startswith("+"):  # 4155550123 is a number in San Francisco, or the start of one in Switzerland
        raise ToolError(f"{shown} does not start with + and a country code. Add them, as in +447700900123.")
    try:
        number = phonenumbers.parse(bare)
    except phonenumbers.NumberParseException:
        raise ToolError(f"{shown} has an unknown country code or the wrong length. Check its digits.") from None
    if phonenumbers.is_possible_number_with_reason(number) != phonenumbers.ValidationResult.IS_POSSIBLE:
        raise ToolError(f"{shown} has the wrong length for country code +{number.country_code}. Check its digits.")
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
