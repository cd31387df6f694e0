import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from nmt.text.languages import language_code
from pipeline.corpora import fetch
from pipeline.corpora.settings import DataSettings
from pipeline.stages.download import download


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Run the stage on a spec, and return each split's pairs."""

    def run(spec, langs=("en", "fr"), hold_out=(), seed=1, **settings):
        out = tmp_path_factory.mktemp("out")
        data = DataSettings.parse({"corpus": spec and str(spec), **settings})
        download(data, langs, seed, out, hold_out)

        def lines(split, tag):
            lang = language_code(tag)
            return (out / f"{split}.{lang}").read_bytes().decode().split("\n")[:-1]

        return {
            path.stem: list(zip(*(lines(path.stem, lang) for lang in langs), strict=True))
            for path in out.iterdir()
        }

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `files` on loopback, after one misbehaviour for each entry of `faults`."""
    state = SimpleNamespace(files={}, faults=[], requests=[], logins=[])
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.do_GET()

        def do_HEAD(self):
            self.do_GET()

        def do_GET(self):
            state.requests.append(self.path)
            state.logins.append(self.headers["Authorization"])
            fault = state.faults.pop(0) if state.faults else None
            body = state.files.get(self.path)
            if fault == "stall":
                finished.wait()
            elif body is None or fault == "busy":
                self.send_error(503 if fault else 404)
            else:
                self.send_response(200)
                if fault != "cut unannounced":
                    self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if fault else body)

    monkeypatch.setenv("NMT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setattr(fetch, "TIMEOUT_SECONDS", 5)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http://127.0.0.1:{httpd.server_port}"
        yield state
        finished.set()
        httpd.shutdown()
