"""A Vonage client that never repeats a request, and its failures in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager

import _variables
from pydantic import ValidationError
from requests import RequestException, Response
from urllib3.exceptions import ConnectTimeoutError
from vonage import Auth, HttpClientOptions, Vonage
from vonage_http_client.errors import HttpRequestError

from mcp_desk.toolbox import ToolError

# The annotations of a tool that sends: it deletes nothing, but it reaches a person, and again on every call.
SENDS = {"read_only": False, "destructive": False, "idempotent": False, "open_world": True}
TIMEOUT_S = 20
ADVICE = {
    401: "Check that VONAGE_APPLICATION_ID and VONAGE_PRIVATE_KEY belong to the same application.",
    402: "Add credit to the Vonage account.",
    429: "Wait a moment, then try again.",
}


class RefusedError(ToolError):
    """Vonage answered, and did not do what was asked."""

    def __init__(self, response: Response) -> None:
        self.status = response.status_code
        try:
            problem = response.json()
            self.title = str(problem["title"])
            reasons = [f"{each['name']}: {each['reason']}" for each in problem.get("invalid_parameters") or []]
            said = " ".join([f"{self.title}.", problem.get("detail") or "", *reasons]).strip()
        except ValueError, KeyError, TypeError:  # a proxy's page, say
            self.title, said = "", ""
        super().__init__(f"Vonage refused (HTTP {self.status}). {said[:500]} {ADVICE.get(self.status, '')}".strip())


class UnknownOutcomeError(ToolError):
    """The request may have gone through, so repeating it could send and charge twice."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} The request may have gone through. Check the Vonage dashboard before repeating it.")


def connect(*variables: str, host: str = "api.nexmo.com") -> tuple[Vonage, dict[str, str]]:
    """A client, and the values of the further variables that a tool needs. It makes no request."""
    values = _variables.read("VONAGE_APPLICATION_ID", "VONAGE_PRIVATE_KEY", "VONAGE_API_HOST", *variables)
    auth = Auth(application_id=values.pop("VONAGE_APPLICATION_ID"), private_key=values.pop("VONAGE_PRIVATE_KEY"))
    options = HttpClientOptions(
        api_host=values.pop("VONAGE_API_HOST", host),
        timeout=TIMEOUT_S,
        max_retries=0,
        pool_maxsize=1,  # whatever max_retries says, the SDK posts up to this many times if the connection drops
    )
    return Vonage(auth, options), values


@contextmanager
def plain_errors() -> Iterator[None]:
    """Goes around one request."""
    try:
        yield
    except HttpRequestError as error:
        if error.response.status_code >= 500:
            raise UnknownOutcomeError(f"Vonage failed (HTTP {error.response.status_code}).") from None
        raise RefusedError(error.response) from None
    except RequestException as error:
        # urllib3 counts a refused connection and an unknown host as this error too.
        if error.args and isinstance(getattr(error.args[0], "reason", None), ConnectTimeoutError):
            raise ToolError("Could not reach Vonage, so nothing was sent. Check the connection.") from None
        raise UnknownOutcomeError(f"The connection to Vonage failed ({type(error).__name__}).") from None
    except ValidationError, TypeError:  # what the SDK raises for a success whose body it cannot read
        raise UnknownOutcomeError("Vonage's answer could not be read.") from None
