"""Edits TOML by splicing text, so that nothing but the entry changes."""

from mcp_desk.hosts.formats.splicing import Source, SplicingEditor


class TomlEditor(SplicingEditor):
    format = "TOML"
    map_word = "a table"

    def _source(self, text: str) -> Source:
        from mcp_desk.hosts.formats.toml_text import read  # the parser is imported only by those who have such a file

        return read(text)
