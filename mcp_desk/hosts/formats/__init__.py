"""One editor for each format of config file. They change only the bytes of an entry."""
