"""Runs the real `mcp-desk` program while a scenario of scenarios.py uses its window.

    driver.py SCENARIO VALUE [ARGUMENT OF mcp-desk...]

Nothing is imported here before the program itself imports it, so that its start is timed as users get it.
"""

import sys


class BeforeEventLoop:
    """An import hook that finds nothing. It only learns that the program is about to make its event loop."""

    def __init__(self, scenario, value):
        self._play = scenario, value

    def find_spec(self, name, *_):
        if name == "qasync":
            import asyncio

            self._set_event_loop, asyncio.set_event_loop = asyncio.set_event_loop, self._join

    def _join(self, loop):
        import asyncio

        import scenarios

        asyncio.set_event_loop = self._set_event_loop
        asyncio.set_event_loop(loop)
        self._task = loop.create_task(scenarios.play(*self._play))


if __name__ == "__main__":
    sys.meta_path.insert(0, BeforeEventLoop(sys.argv.pop(1), sys.argv.pop(1)))
    from mcp_desk.__main__ import main

    main()
