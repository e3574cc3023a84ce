import re
from collections import Counter
from typing import Annotated

from pydantic import BaseModel, Field

from mcp_desk.toolbox import ToolError, tool


class Counting(BaseModel):
    """Which words count."""

    shortest: int = Field(1, ge=1, description="Leave out words with fewer letters than this.")
    match_case: bool = Field(False, description="Count “Cat” and “cat” apart.")


class WordCount(BaseModel):
    word: str
    count: int
    percent: float


class WordCounts(BaseModel):
    words: list[WordCount]


@tool(title="Count words", read_only=True, open_world=False)
def count_words(
    text: Annotated[str, Field(description="The text to read.", examples=["to be or not to be"])],
    top: Annotated[int, Field(description="How many words to list.", ge=1, le=100)] = 10,
    ignore: Annotated[tuple[str, ...], Field(description="Words to leave out, in any case.")] = (),
    options: Counting = Counting(shortest=1, match_case=False),  # noqa: B008 (never changed)
) -> WordCounts:
    """List the most frequent words of a text as a table, with each one's share of the words counted."""
    ignored = {word.lower() for word in ignore}
    words = re.findall(r"\w+(?:['’]\w+)*", text if options.match_case else text.lower())
    counts = Counter(word for word in words if len(word) >= options.shortest and word.lower() not in ignored)
    if not counts:
        raise ToolError("There are no words to count. Give a longer text, or leave out fewer words.")
    share = 100 / counts.total()
    return WordCounts(
        words=[
            WordCount(word=word, count=count, percent=round(count * share, 1))
            for word, count in counts.most_common(top)
        ]
    )
