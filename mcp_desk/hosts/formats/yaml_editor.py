"""Edits YAML by splicing text, so that nothing but the entry changes."""

from mcp_desk.hosts.formats.splicing import Source, SplicingEditor


class YamlEditor(SplicingEditor):
    format = "YAML"
    map_word = "a map of names to settings"

    def _source(self, text: str) -> Source:
        from mcp_desk.hosts.formats.yaml_text import read  # the parser is imported only by those who have such a file

        return read(text)
