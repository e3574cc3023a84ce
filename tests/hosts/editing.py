"""What the tests of the editors share."""

from hypothesis import strategies as st

texts = st.text(st.sampled_from("ab/*\"'\\,{}[]:#.=- é😀\n"), max_size=5)


def values_of(scalars):
    return st.recursive(
        scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3), max_leaves=6
    )


def is_one_insertion(old, new):
    """Whether `new` is `old` with one run of text added, and perhaps a comma before it."""
    for text in (new, *(new[:at] + new[at + 1 :] for at, letter in enumerate(new) if letter == ",")):
        same = next((at for at, (a, b) in enumerate(zip(old, text, strict=False)) if a != b), len(old))
        if len(text) > len(old) and text.endswith(old[same:]):
            return True
    return False
