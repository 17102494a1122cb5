"""Set-up steps that download, against a server on loopback that fails at first."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from devenv import environment
from devenv.cache import SetUpError

FETCH = """
import sys
from urllib.request import ProxyHandler, build_opener
print(build_opener(ProxyHandler({})).open(sys.argv[1]).read().decode())
"""


@pytest.fixture
def download(monkeypatch):
    """Download from a server that answers with each of the list `statuses` in turn."""
    monkeypatch.setattr(environment, 'RETRY_PAUSES', (0, 0))

    def download(statuses):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(statuses.pop(0))
                self.end_headers()
                self.wfile.write(b'the package')

        with HTTPServer(('127.0.0.1', 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            try:
                url = f'http://127.0.0.1:{server.server_port}'
                return environment.HOST.download(sys.executable, '-c', FETCH, url)
            finally:
                server.shutdown()

    return download


def test_a_download_that_fails_once_shows_why_and_is_tried_again(download, capsys):
    statuses = [503, 200, 200]
    assert download(statuses) == 'the package\n'
    assert statuses == [200]
    assert 'HTTP Error 503' in capsys.readouterr().err


def test_one_that_keeps_failing_ends_with_its_last_cause(download):
    with pytest.raises(SetUpError, match='HTTP Error 404'):
        download([503, 503, 404])


@pytest.mark.parametrize(
    ('script', 'cause'), [('exit 3', 'exit code 3'), ('echo 50%; kill -KILL $$', 'Killed')]
)
def test_a_step_that_gives_no_cause_is_said_to_have_exited_or_crashed(script, cause):
    with pytest.raises(SetUpError, match=f'\n  {cause}$'):
        environment.HOST.prepare('sh', '-c', script)
