"""The files that failed to load, one at a time, above whichever tab shows."""

from collections.abc import Callable
from functools import partial

from mcp_desk.ui.kit.controls import action
from mcp_desk.ui.kit.notices import Banner, Choice
from mcp_desk.ui.toolbox.status import Problem, Spot

EDIT_KEYS = "F8"


class Problems(Banner):
    def __init__(self, name_of: Callable[[Spot], str], edit: Callable[[Spot], None]) -> None:
        super().__init__("Load problem")
        self._name_of, self._edit = name_of, edit
        self._problems: tuple[Problem, ...] = ()
        self._file: Spot | None = None
        action(self, "Open the problem in the editor", lambda: edit(self._file) if self._file else None, EDIT_KEYS)

    def show_problems(self, problems: tuple[Problem, ...]) -> None:
        """Once for each change, so that it stays away if dismissed. A new one comes first: its file was just saved."""
        before, self._problems = self._problems, problems
        if not problems:
            self.hide()
        elif problems != before:
            self.turn_to(next((at for at, each in enumerate(problems) if each not in before), 0))

    def turn_to(self, at: int) -> None:
        problem, total = self._problems[at], len(self._problems)
        in_file = problem.spot.file.suffix in (".py", ".txt")  # or else it is a folder that cannot be scanned
        self._file = problem.spot if in_file else None
        choices: list[Choice] = [("Open in editor", partial(self._open, problem.spot))] if in_file else []
        line = f", line {problem.spot.line}" if in_file and problem.spot.line else ""
        self.say("error", f"{self._name_of(problem.spot)}{line}: {problem.message}", *choices, detail=problem.detail)
        if total > 1:
            self._next = self.add_button(f"Next ({at + 1} of {total:,})", partial(self._step_to, (at + 1) % total))

    def _step_to(self, at: int) -> None:
        self.turn_to(at)
        self._next.setFocus()

    def _open(self, spot: Spot) -> None:
        self.show()  # it stays until the file is mended
        self.focus_choice()
        self._edit(spot)
