"""A failed sign-in in the user's words: the step, the cause, what the server said, and what to try."""

import re
from collections.abc import Iterator

from mcp.client.oauth import AuthorizationRequiredError, OAuthError, PreRegistrationRequiredError

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError
from mcp_desk.base.wording import duration
from mcp_desk.client.oauth.sign_in import SignInOutage
from mcp_desk.servers.commandline import join
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server

# The SDK checks the browser's answer and asks for the tokens in one step. These are about the answer.
_OF_THE_BROWSER = {
    "access_denied",
    "authorization_refused",
    "expired",
    "invalid_callback",
    "iss_mismatch",
    "iss_missing",
    "redirect_uri_mismatch",
    "unknown_state",
}
_PASSING = {"network_error", "timeout", "server_unavailable", "lock_timeout"}
_OF_THE_TOKEN_ENDPOINT = {*_PASSING, "client_rejected", "token_request_refused"}
_FOR_PROGRAMMERS = re.compile(r"\. [^.]*(ServerSettings|allow_insecure_http).*")

_TELL_OWNER = "The server's owner has to mend this."
_USE_HEADER = "If the server takes an API key, add it as a header in the server's settings."
_CAUSES = {
    "access_denied": "Access was denied. Sign in again, and allow it.",
    "expired": "The browser did not come back in time. Sign in again.",
    "port_unavailable": "Another program is using the callback port. Close it, or choose another port in the settings.",
    "store_failed": "The keychain did not answer. Unlock it, then try again.",
    "insecure_server_url": "Tokens are never sent over plain http to another computer. Use the server's https address.",
    "issuer_not_listed": (
        "The server no longer names the authorization server that this client was first used with, so the client was "
        "not sent. If you expected the move, sign out, then enter the client's ID and secret again."
    ),
    "scope_not_granted": "The scopes that the server needs were not granted. Check what your account may do.",
    "scope_excluded": "The server needs more scopes. Add them in the server's settings.",
}
_ADVICE = {
    "client_rejected": "Check the client ID and secret in the server's settings.",
    "metadata_not_found": f"Check the server's address. {_USE_HEADER}",
    "resource_mismatch": "Check that the server's address is exactly the one its owner gives.",
    "new_token_rejected": "Check the scopes in the server's settings, and this computer's clock.",
    "too_many_authorizations": "Check the scopes in the server's settings.",
    "authorization_refused": "Check the scopes and the client ID in the server's settings.",
    "token_request_refused": "Check the scopes and the client in the server's settings, then sign in again.",
    "registration_refused": "Register a client with the provider, and enter its ID in the server's settings.",
    "invalid_url": "Check the server's address.",
} | dict.fromkeys(_PASSING, "Check the address and the network, then try again.")


def explain(raised: BaseException, server: Server, dirs: Dirs) -> ServerError | None:
    chain = list(_chain(raised))
    errors = [each for each in chain if isinstance(each, OAuthError)]
    if not errors:
        return None
    error = errors[0]
    if error.reason == "cancelled":
        return ServerError(f"Signing in to {server.name} was cancelled.")
    if error.reason == "keychain":
        return ServerError(f"Could not sign in to {server.name}. {error}", error.description or "")
    if isinstance(error, AuthorizationRequiredError):
        return _needed(error, server, dirs)
    step = next((vars(each)["step"] for each in errors if "step" in vars(each)), "")
    if error.reason in _OF_THE_BROWSER or not (step or error.reason in _OF_THE_TOKEN_ENDPOINT):
        step = "authorization"
    elif not step:  # the SDK repeats a recent failure without asking the server again
        step = "token" if server.options.client_credentials else "refresh"
    message = f"Signing in to {server.name} failed at the {step} step. {_cause(error, server)}"
    if error.retry_after:
        message += f" It can be tried again in {duration(error.retry_after)}."
    below = [f"{type(each).__name__}: {each}" for each in chain[chain.index(errors[-1]) + 1 :] if str(each)]
    kind = SignInOutage if error.reason in _PASSING else ServerError
    return kind(message, _servers_words(error) or "\n".join(below[:1]))


def _needed(error: OAuthError, server: Server, dirs: Dirs) -> ServerError:
    saved = Library(dirs.data).servers().get(server.name)
    command = join(["mcp-desk", "login", server.name if saved and saved.url == server.url else server.url], dirs.system)
    if error.reason == "insufficient_scope":
        scopes = f" --scopes {join([error.description], dirs.system)}" if error.description else ""
        return ServerError(f"{server.name} needs more access than you have granted. Run: {command}{scopes}")
    why = "The refresh step failed, so " if error.description else ""
    return ServerError(f"{why}{server.name} needs you to sign in. Run: {command}", _servers_words(error))


def _cause(error: OAuthError, server: Server) -> str:
    if isinstance(error, PreRegistrationRequiredError):
        if error.response is not None and error.response.status_code == 404:  # as where the SDK had to guess
            return f"The server wants credentials (HTTP 401), but does not seem to offer OAuth. {_USE_HEADER}"
        return (
            f"{error.issuer} does not let apps register themselves. Register one there with the redirect address "
            f"http://127.0.0.1:{server.options.callback_port or 'PORT'}/callback, and enter its client ID and that "
            f"port in the server's settings. {_USE_HEADER}"
        )
    said = _FOR_PROGRAMMERS.sub("", str(error)).removesuffix(". Check its URL")
    return _CAUSES.get(error.reason) or f"{said.rstrip('.')}. {_ADVICE.get(error.reason, _TELL_OWNER)}"


def _servers_words(error: OAuthError) -> str:
    if error.description:
        return ": ".join(filter(None, (error.error_code, error.description)))
    return error.response.text if error.response is not None else ""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    if error is not None:
        yield error
        for inner in error.exceptions if isinstance(error, BaseExceptionGroup) else (error.__cause__,):
            yield from _chain(inner)
