"""Servers as READMEs give them: snippets, command lines and install links, with blanks to fill in."""
