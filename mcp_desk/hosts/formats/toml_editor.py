"""Edits TOML by splicing text, so that nothing but the entry changes."""

from mcp_desk.hosts.formats.splicing import Source, SplicingEditor
lazy from mcp_desk.hosts.formats.toml_text import read


class TomlEditor(SplicingEditor):
    format = "TOML"
    map_word = "a table"

    def _source(self, text: str) -> Source:
        return read(text)
