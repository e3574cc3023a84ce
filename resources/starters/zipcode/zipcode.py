"""The tool. How ViaCEP is asked and how answers are kept is in the two helpers beside it."""

from typing import Annotated

import _cache
import _viacep
from _viacep import Address
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from mcp_desk.toolbox import tool


@tool(name="zipcode", title="Look up a Brazilian CEP", read_only=True, open_world=True)
def zipcode(
    zip_code: Annotated[str, Field(description="A CEP of 8 digits, with or without its hyphen, such as 01001-000.")],
) -> Annotated[CallToolResult, Address]:
    """Find the street, neighborhood, city and state of a Brazilian postal code (CEP)."""
    url = _viacep.url_of(zip_code)
    address = _cache.read(url)
    if address is None:
        address = _viacep.fetch(url, zip_code)  # raises on any failure, so only addresses are cached
        _cache.write(url, address)

    parts = [address.street, address.complement, address.neighborhood, f"{address.city} - {address.state}"]
    text = ", ".join(part for part in [*parts, address.zip_code] if part)
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=address.model_dump())
