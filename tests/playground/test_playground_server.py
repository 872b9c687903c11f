"""Starting the playground, and whom its server answers."""

import asyncio
import http.client
import re
import signal
import stat
import subprocess
import sys
from urllib.parse import urlsplit

import nbformat
import pytest
from nbclient import NotebookClient
from support import python, run_python
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

import fruitnet as fn
from fruitnet import sandbox
from fruitnet.cli import main
from fruitnet.sandbox.launching import write_redirect
from fruitnet.sandbox.server import Server

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX")


@pytest.fixture
def server():
    with Server(lambda document: None) as server:
        yield server


def status(address, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)
    connection.request("GET", parts.path, headers=headers)
    with connection.getresponse() as response:
        response.read()
    connection.close()
    return response.status


def test_only_the_secret_address_on_loopback_is_answered(server):
    assert [socket.getsockname()[0] for socket in server.sockets] == ["127.0.0.1"]
    assert status(server.address) == 200
    assert status(server.address + "static/js/bokeh.min.js") == 200
    root = f"http://127.0.0.1:{server.port}/"
    for path in "", "ws", "favicon.ico", "static/js/bokeh.min.js", "0" * 48 + "/":
        assert status(root + path) == 403
    assert status(server.address, Host=f"elsewhere.invalid:{server.port}") == 403
    assert status(server.address, Origin="http://elsewhere.invalid") == 403


def test_the_websocket_needs_the_secret_and_the_pages_own_origin(server):
    async def connect(address, origin):
        request = HTTPRequest(address.replace("http", "ws") + "ws", headers={"Origin": origin})
        await websocket_connect(request)

    root = f"http://127.0.0.1:{server.port}"
    for address, origin in (root + "/", root), (server.address, "http://elsewhere.invalid"):
        with pytest.raises(HTTPClientError, match="403"):
            asyncio.run(connect(address, origin))


def test_a_notebooks_address_works_once_and_holds_no_secret(server):
    address = server.single_use_address()
    assert urlsplit(server.address).path.strip("/") not in address
    assert [status(address), status(address)] == [302, 403]


@posix_only
def test_the_file_that_the_browser_opens_is_private(server, tmp_path):
    path = write_redirect(tmp_path, server.address)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert f"url={server.address}" in path.read_text()


def test_a_port_in_use_is_an_error(server):
    with pytest.raises(OSError, match=f"Port {server.port} cannot be used"):
        sandbox.start(port=server.port)


def test_what_is_not_data_is_refused_at_once():
    with pytest.raises(FileNotFoundError, match=r"no file 'spiral'.*spirals"):
        fn.playground("spiral")
    with pytest.raises(TypeError, match="but got list"):
        fn.playground([1, 2])


def test_without_bokeh_one_line_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "bokeh", None)
    with pytest.raises(SystemExit, match="1"):
        main(["playground"])
    [line] = capsys.readouterr().err.splitlines()
    assert 'pip install ".[playground]"' in line


def test_playground_stays_a_function_once_its_package_is_imported():
    code = "import fruitnet.sandbox, fruitnet as fn; print(callable(fn.playground))"
    assert run_python(code).stdout.strip() == "True"


@pytest.mark.slow
@posix_only
def test_the_command_gives_the_browser_no_secret_and_stops_at_ctrl_c():
    code = (
        "import webbrowser; webbrowser.open = print\n"
        "from fruitnet.cli import main; main(['playground', 'moons'])"
    )
    with subprocess.Popen(**python(code), stdout=subprocess.PIPE) as process:
        try:
            address = process.stdout.readline().split()[-1]
            process.stdout.readline()
            opened = process.stdout.readline()
            assert opened.startswith("file://")
            assert urlsplit(address).path.strip("/") not in opened
            assert status(address) == 200
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.mark.slow
def test_a_notebook_shows_the_page_and_goes_on_running():
    cells = ["import fruitnet as fn; fn.playground('xor')", "1 + 1"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    client = NotebookClient(notebook, timeout=300)
    with client.setup_kernel():
        first, second = (client.execute_cell(cell, n) for n, cell in enumerate(notebook.cells))
        [address] = re.findall(r'src="(.+?)"', first.outputs[-1].data["text/html"])
        assert status(address) == 302
    assert second.outputs[0].data["text/plain"] == "2"
