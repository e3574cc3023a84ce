import pytest

from tests.stories.person import Person


@pytest.fixture
def person(bot, dirs):
    """Someone at the real window. Call `opens()` once the home is as the story needs it."""
    person = Person(bot, dirs)
    yield person
    if person.window:
        person.quits()
