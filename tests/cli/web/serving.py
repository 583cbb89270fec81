"""A real server on a free loopback port, and requests to it."""

import contextlib
import http.client
import json
import threading

from blitz_cli._web.server import listen, make_server


class Client:
    def __init__(self, port):
        self.port, self.address = port, f"http://127.0.0.1:{port}/"

    def send(self, method, path, body=None, **headers):
        """The status, and the answer as JSON if it is that."""
        content = body if isinstance(body, bytes | None) else json.dumps(body)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, content, headers)
            response = connection.getresponse()
            answer, is_json = response.read(), "json" in response.getheader("content-type")
        return response.status, json.loads(answer) if is_json else answer

    def get(self, path):
        status, answer = self.send("GET", path)
        assert status == 200, answer
        return answer

    def open(self, *seats, **rules):
        """The path of a new table."""
        body = {"rules": {"players": len(seats), **rules}, "seats": seats}
        status, answer = self.send("POST", "/api/tables", body)
        assert status == 200, answer
        return f"/api/tables/{answer['id']}"


@contextlib.contextmanager
def serving(lobby):
    server = make_server(lobby)
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield Client(listener.getsockname()[1])
        finally:
            server.should_exit = True
            thread.join()
            lobby.close()
