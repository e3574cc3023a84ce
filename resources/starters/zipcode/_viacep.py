"""Asking ViaCEP for an address."""

import os
import re

import httpx2
from pydantic import BaseModel, Field

from mcp_desk.toolbox import ToolError

TIMEOUT_S = 10
# 01001000, 01001-000 or 01.001-000. Documents often turn the hyphen into one of the Unicode dashes.
CEP = re.compile(r"([0-9]{2})\.?([0-9]{3})[- \u2010-\u2015]?([0-9]{3})")


class Address(BaseModel):
    zip_code: str = Field(description="The CEP, with its hyphen.")
    street: str = Field(description="The street. Empty where one CEP covers a whole town.")
    complement: str = Field(description="The part of the street that the CEP covers. Often empty.")
    neighborhood: str = Field(description="The neighborhood. Empty where one CEP covers a whole town.")
    city: str = Field(description="The city.")
    state: str = Field(description="The state's two letters, such as SP.")
    ibge_code: str = Field(description="The city's code at IBGE, Brazil's statistics office.")
    area_code: str = Field(description="The telephone area code (DDD).")


def url_of(zip_code: str) -> str:
    match = CEP.fullmatch(zip_code.strip())
    if not match:
        raise ToolError(f"{zip_code[:40]!r} is not a CEP. Give 8 digits with any leading zero, such as 01001-000.")
    base = os.environ.get("VIACEP_BASE_URL", "").strip() or "https://viacep.com.br"
    if not base.startswith(("https://", "http://")):
        raise ToolError("VIACEP_BASE_URL must start with https:// or http://. Unset it to use ViaCEP itself.")
    return f"{base.rstrip('/')}/ws/{''.join(match.groups())}/json/"


def fetch(url: str, zip_code: str) -> Address:
    try:
        response = httpx2.get(url, timeout=TIMEOUT_S)
    except httpx2.HTTPError as error:
        raise ToolError(f"Could not reach ViaCEP: {error}. Check the connection, then try again.") from error
    if response.status_code != 200:
        raise ToolError(f"ViaCEP is not available (HTTP {response.status_code}). Try again later.")
    try:
        found = response.json()
        # An unknown CEP is a 200 too, and `erro` has been both a boolean and a string.
        if found.get("erro") in (True, "true"):
            raise ToolError(f"ViaCEP knows no address with the CEP {zip_code.strip()}. Check its digits.")
        return Address(
            zip_code=found["cep"],
            street=found.get("logradouro") or "",
            complement=found.get("complemento") or "",
            neighborhood=found.get("bairro") or "",
            city=found["localidade"],
            state=found["uf"],
            ibge_code=found.get("ibge") or "",
            area_code=found.get("ddd") or "",
        )
    except (ValueError, KeyError, AttributeError) as error:
        raise ToolError("ViaCEP's answer is not an address. Try again later.") from error
