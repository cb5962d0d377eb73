import json
from contextlib import closing
from http.client import HTTPConnection

MAIN_TOKEN = "the-main-token-of-these-tests"
ORIGIN = "https://cms.example"


def post(port, path, body, token, **headers):
    """The response, with its body as `json`."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        sent = body if isinstance(body, bytes) else json.dumps(body)
        connection.request("POST", path, sent, {"Authorization": f"Bearer {token}"} | headers)
        response = connection.getresponse()
        response.json = json.load(response)
        return response
