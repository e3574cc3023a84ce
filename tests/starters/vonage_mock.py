"""Vonage's Messages, Verify and Identity Insights APIs as they document themselves. The SDK speaks only HTTPS."""

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

APPLICATION_ID = "5b1c7a52-9d0e-4c61-8f3a-2e7d6b4a9c10"
REQUEST_ID = "7d3f0c1e-52ab-4e9f-b6c8-0a1d2e3f4b5c"
CODE = "0427"


def problem(status, title, detail, **more):
    return status, {"type": "https://developer.vonage.com/api-errors", "title": title, "detail": detail, **more}


def pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()


def application_key():
    return rsa.generate_private_key(65537, 2048)


class Vonage:
    def __init__(self, key):
        self.key = key
        self.reset()

    def reset(self):
        self.public_key = self.key.public_key()
        self.requests = []
        self.next_replies = []
        """Used before the normal ones. None stands for a normal reply, and a function is called for its reply."""
        self.tries_left = None

    def __call__(self, request, headers, body):
        self.requests.append((request, body))
        if not self.is_signed(headers.get("Authorization", "")):
            return problem(401, "Unauthorized", "You did not provide correct credentials.")
        reply = self.next_replies.pop(0) if self.next_replies else None
        if reply := reply() if callable(reply) else reply:
            return reply
        if request == "POST /v1/messages":
            workflow = {"workflow_id": "workflow-1"} if "failover" in body else {}
            return 202, {"message_uuid": f"message-{len(self.requests)}", **workflow}
        if request == "POST /identity-insights/v1/requests":
            return sim_swap("OK", is_swapped=True, latest_sim_swap_at="2026-07-08T09:30:27Z")
        if request == "POST /v2/verify":
            if self.tries_left:
                return problem(409, "Conflict", "Concurrent verifications to the same number are not allowed.")
            self.tries_left = 3
            return 202, {"request_id": REQUEST_ID}
        if request == f"POST /v2/verify/{REQUEST_ID}" and self.tries_left:
            return self.check(body["code"])
        return problem(404, "Not Found", "The request was not found or it has been verified already.")

    def is_signed(self, authorization):
        scheme, _, token = authorization.partition(" ")
        try:
            claims = jwt.decode(token, self.public_key, ["RS256"], options={"require": ["iat", "jti", "exp"]})
        except jwt.InvalidTokenError:
            return False
        return scheme == "Bearer" and claims["application_id"] == APPLICATION_ID

    def check(self, code):
        self.tries_left = 0 if code == CODE else self.tries_left - 1
        if code == CODE:
            return 200, {"request_id": REQUEST_ID, "status": "completed"}
        if self.tries_left:
            return problem(400, "Invalid Code", "The code you provided does not match the expected value.")
        return problem(410, "Invalid Code", "An incorrect code has been provided too many times. Workflow terminated.")


def sim_swap(status, **found):
    return 200, {"request_id": REQUEST_ID, "insights": {"sim_swap": {**found, "status": {"code": status}}}}
