"""`mcp-desk completion`. Each script asks this command at every Tab, so it never goes out of date.

The words travel in a variable, a line for each, which no shell splits or drops. No script evaluates the answer.
"""

import json
import os
import re
import shlex
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress

lazy from mcp_desk.cli.completing import offers
lazy from mcp_desk.desk import Desk

_SCRIPTS = {
    "bash": r"""
_mcp_desk() {
    local rest
    COMPREPLY=()
    while IFS= read -r rest; do
        COMPREPLY+=("$2${rest%$'\r'}")
    done < <(MCP_DESK_WORDS="${COMP_LINE:0:COMP_POINT}" mcp-desk completion bash --answer 2>/dev/null)
}
complete -o default -F _mcp_desk mcp-desk
""",
    "zsh": r"""
#compdef mcp-desk
_mcp-desk() {
    local -a found typed=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
    found=(${(f)"$(MCP_DESK_WORDS="${(F)typed}" mcp-desk completion zsh --answer 2>/dev/null)"})
    if (( $#found )); then _describe mcp-desk found; else _files; fi
}
if [[ $funcstack[1] == _mcp-desk ]]; then _mcp-desk; else compdef _mcp-desk mcp-desk; fi
""",
    "fish": r"""
function __mcp_desk
    set -l word (commandline -ct | string unescape)
    set -l typed (commandline -opc) "$word"
    set -lx MCP_DESK_WORDS (string join \n -- $typed | string collect -N)
    set -l found (mcp-desk completion fish --answer 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$word"
    end
end
complete -c mcp-desk -f -a '(__mcp_desk)'
""",
    "powershell": r"""
Register-ArgumentCompleter -Native -CommandName mcp-desk, mcp-desk.exe -ScriptBlock {
    param($word, $line, $cursor)
    $typed = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object {
        if ($_.Value -is [string]) { $_.Value } else { $_.Extent.Text }
    })
    $env:MCP_DESK_WORDS = ($typed + $word.Trim("'", '"')) -join "`n"
    try { $found = mcp-desk completion powershell --answer 2>$null } finally { $env:MCP_DESK_WORDS = $null }
    foreach ($each in $found) {
        $offer = ConvertFrom-Json $each
        [Management.Automation.CompletionResult]::new($offer.text, $offer.word, 'ParameterValue', $offer.about)
    }
}
""",
}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(_SCRIPTS))
    parser.add_argument("--answer", action="store_true", help=SUPPRESS)
    parser.epilog = (
        'Add one line to your shell\'s start-up file. bash and zsh: eval "$(mcp-desk completion SHELL)". '
        "fish: mcp-desk completion fish | source. "
        "PowerShell: mcp-desk completion powershell | Out-String | Invoke-Expression."
    )


def run(desk: Desk, options: Namespace) -> int:
    typed = os.environ.get("MCP_DESK_WORDS", "")
    if not options.answer:
        print(_SCRIPTS[options.shell].strip())
    elif options.shell == "bash":
        print(*(f"{rest}\n" for rest in _for_bash(desk, typed)), sep="", end="")
    else:
        *before, word = (typed.removesuffix("\n") if options.shell == "fish" else typed).split("\n")
        for offer, about in offers(desk, before[1:], word).items():
            print(_line(options.shell, offer, about))
    return 0


def _for_bash(desk: Desk, line: str) -> Iterator[str]:
    """What to add to the line. Bash neither splits it as it will be run, nor quotes what it is given."""
    for quote, special in (("", r"[^\w@%+=:,./-]"), ("'", "'"), ('"', r'["$`\\!]')):
        with suppress(ValueError):  # some other quote is open
            _, *before, marked = shlex.split(f"{line}.{quote}")  # the dot keeps a word that is still empty
            word = marked[:-1]
            for offer in offers(desk, before, word):
                yield re.sub(special, lambda found: _escaped(found[0], quote), offer[len(word) :])  # noqa: B023
            return


def _escaped(letter: str, quote: str) -> str:
    return f"{quote}\\{letter}{quote}"


def _line(shell: str, offer: str, about: str) -> str:
    if shell == "fish":
        return f"{offer}\t{about}"
    if shell == "zsh":
        return re.sub(r"[\\:]", r"\\\g<0>", offer) + (about and f":{about}")
    # PowerShell takes curly quotes for straight ones, and reads a program's output in the console's code page.
    bare = re.fullmatch(r"[A-Za-z][\w.-]*|--?[a-z][\w=-]*", offer, re.ASCII)
    text = offer if bare else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", offer) + "'"
    return json.dumps({"text": text, "word": offer, "about": about or offer})
