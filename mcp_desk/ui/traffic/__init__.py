"""The traffic panel: the timeline, its filter and the chosen exchange."""
