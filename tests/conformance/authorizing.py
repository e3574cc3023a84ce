"""What a user would do for the conformance suite's auth scenarios: fill in the settings, and allow in the browser."""

import os
from dataclasses import replace

from mcp_desk.client.oauth.keys import store_client_secret
from tests.fixture_servers import browser

METADATA_DOCUMENT = "https://conformance-test.local/client-metadata.json"  # the suite expects it; nothing fetches it


def prepare(server, dirs, scenario, context):
    os.environ["BROWSER"] = browser.COMMAND
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    client_id = METADATA_DOCUMENT if scenario == "auth/basic-cimd" else context.get("client_id", "")
    as_client = scenario.startswith("auth/client-credentials")
    server = replace(server, options=replace(server.options, client_id=client_id, client_credentials=as_client))
    if secret := context.get("client_secret"):
        store_client_secret(dirs, server, secret)
    return server
