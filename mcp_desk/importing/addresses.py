"""An answer that lands inside an address, where `@`, `/`, `&` and `#` would otherwise mean something."""

import re
from collections.abc import Callable, Collection
from itertools import count
lazy from urllib.parse import quote

from mcp_desk.base.patterns import lazy_regex
from mcp_desk.hosts.entries.dialect import texts, with_texts
from mcp_desk.importing.proposal import Answers, Input, Proposal
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server

_READY = lazy_regex(r"(?:[\w.~-]|%[0-9A-Fa-f]{2})*+", re.ASCII)
"""It needs no encoding, or its owner has done that."""
_MARK = lazy_regex(r"mcp-desk-answer-\d+-")
_AUTHORITY = lazy_regex(r"""://([^\s"'/?#@]*)\Z""")
_QUERY = lazy_regex(r"""://[^\s"'?#]*\?[^\s"'#]*=[^\s"'#&]*\Z""")
_REST_OF_LOGIN = lazy_regex(r"""[^\s"'/?#@]*@""")


def built(proposal: Proposal, given: Answers, secret: Callable[[str], str], blank: Collection[str] = ()) -> Server:
    """`secret` gives what stands for each secret answer, once that is encoded. The inputs in `blank` have none yet."""
    numbers = count()
    marks = {
        (each, text): f"mcp-desk-answer-{next(numbers)}-"
        for each in proposal.inputs
        for text in given[each.key]
        if each.key not in blank and not (_READY.fullmatch(text) or PLACEHOLDER.search(text))
    }

    def kept(wanted: Input, text: str) -> str:
        return secret(text) if wanted.secret and wanted.key not in blank and not PLACEHOLDER.fullmatch(text) else text

    def build(answer: Callable[[Input, str], str]) -> Server:
        return proposal.build({it.key: tuple(answer(it, text) for text in given[it.key]) for it in proposal.inputs})

    if not marks:
        return build(kept)
    # Only a trial shows where an answer lands. Any that it leaves as typed go in themselves: `build` may read them.
    answers = {mark: answer for answer, mark in marks.items()}
    trial = texts(build(lambda each, text: marks.get((each, text), text)))
    spots = (spot for text in trial for spot in _MARK.finditer(text) if spot[0] in answers)
    changed = {answers[spot[0]] for spot in spots if _at(spot, answers[spot[0]][1]) != answers[spot[0]][1]}

    def filled(spot: re.Match[str]) -> str:
        answer = answers.get(spot[0])
        return kept(answer[0], _at(spot, answer[1])) if answer else spot[0]

    marked = build(lambda each, text: marks[each, text] if (each, text) in changed else kept(each, text))
    return with_texts(marked, lambda text: _MARK.sub(filled, text))


def _at(spot: re.Match[str], answer: str) -> str:
    before, after = spot.string[: spot.start()], spot.string[spot.end() :]
    if _QUERY.search(before):
        return quote(answer, safe=",")
    if not (authority := _AUTHORITY.search(before)):
        return answer
    if _REST_OF_LOGIN.match(after):
        whole_login = not authority[1] and after.startswith("@")
        return ":".join(quote(part, safe="") for part in answer.split(":", 1 if whole_login else 0))
    scheme, sign, rest = answer.partition("://")  # people give the whole address for https://<host>
    return rest.rstrip("/") if sign and before.endswith(scheme + sign) else answer
