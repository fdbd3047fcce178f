"""Document jobs on a running server."""

from tests.support.server import wait_until

LONG = "".join(f"The committee met on day {day} and postponed its decision again.\n" for day in range(700))


def submit(server, content="Hello world!", name="a.txt", **fields):
    return server.post("/v2/document", files={"file": (name, content)}, data={"target_lang": "DE"} | fields)


def ask(server, handle, route=""):
    return server.post(f"/v2/document/{handle['document_id']}{route}", json=handle)


def until(server, handle, *statuses):
    wait_until(lambda: ask(server, handle).json()["status"] in (*statuses, "error"), seconds=180)
    state = ask(server, handle).json()
    assert state["status"] != "error" or "error" in statuses, server.log
    return state
