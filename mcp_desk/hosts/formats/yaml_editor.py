"""Edits YAML by splicing text, so that nothing but the entry changes."""

from mcp_desk.hosts.formats.splicing import Source, SplicingEditor
lazy from mcp_desk.hosts.formats.yaml_text import read


class YamlEditor(SplicingEditor):
    format = "YAML"
    map_word = "a map of names to settings"

    def _source(self, text: str) -> Source:
        return read(text)
