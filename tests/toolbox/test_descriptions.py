import pytest

from mcp_desk.toolbox.descriptions import describe


@pytest.mark.parametrize(
    ("parameters", "rest"),
    [
        ("Args:\n    city (str): Where,\n        by name.\n\n    days: How long.", "Returns:\n    The weather."),
        ("Parameters\n----------\ncity : str\n    Where,\n    by name.\ndays\n    How long.", "Notes\n-----\nSlow."),
        (":param city: Where,\n    by name.\n:type city: str\n:param int days: How long.", ":returns: The weather."),
    ],
)
def test_parameters_move_to_their_fields_and_the_rest_stays(parameters, rest):
    def forecast(city, days): ...

    forecast.__doc__ = f"Forecast.\n\nNote: it may rain.\n\n{parameters}\n\n{rest}"
    assert describe(forecast) == (
        f"Forecast.\n\nNote: it may rain.\n\n{rest}",
        {"city": "Where, by name.", "days": "How long."},
    )
