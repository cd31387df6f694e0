import base64
import traceback

import pytest

from nmt.errors import UserError
from pipeline.corpora import fetch

SECRETS = ("alice", "hunter2", "t0ken")
PAIRS = "".join(f"the cat {i}\tle chat {i}\n" for i in range(60)).encode()


def with_secrets(server, name, password="hunter2"):
    return f"{server.url.replace('//', f'//alice:{password}@')}/{name}?key=t0ken"


def leaked(text):
    return [secret for secret in SECRETS if secret in text]


def test_a_run_from_a_url_shows_and_stores_no_secret(tmp_path, server, nmt):
    server.files["/a.tsv?key=t0ken"] = PAIRS
    tiny = ["model.hidden_size=8", "model.embedding_size=8", "train.epochs=1", "align.effort=0.1"]
    command = ["run", "--langs", "en", "fr", "--out", "run", *(f"--set={s}" for s in tiny)]
    shown = [
        nmt(*command, "--corpus", with_secrets(server, name), cwd=tmp_path, fails=name != "a.tsv")
        for name in ("a.tsv", "gone.tsv")
    ]
    assert server.logins[0] == f"Basic {base64.b64encode(b'alice:hunter2').decode()}"
    assert f"{server.url}/gone.tsv: 404" in shown[1].stderr
    assert not leaked("".join(result.stdout + result.stderr for result in shown))
    assert (tmp_path / "run/model").is_dir()
    for path in tmp_path.rglob("*"):
        assert not leaked(f"{path}{path.is_file() and path.read_bytes()}"), path


@pytest.mark.parametrize(
    ("name", "password", "settings"),
    [
        ("gone.tsv", "hunter2", {}),
        ("cut.zip", "hunter2", {}),
        ("empty.zip", "hunter2", {}),
        ("a.tsv", "hunter2", {"test_from": "other"}),
        ("a.tsv", "hunter2/#?", {}),
        ("a.tsv", "hunter2€", {}),
    ],
)
def test_no_error_or_its_causes_hold_a_secret(load, server, caplog, name, password, settings):
    files = {"a.tsv": PAIRS, "cut.zip": b"PK", "empty.zip": b"PK\5\6" + bytes(18)}
    server.files = {f"/{file}?key=t0ken": content for file, content in files.items()}
    caplog.set_level("INFO")
    with pytest.raises(UserError) as caught:
        load(with_secrets(server, name, password), **settings)
    error, told = caught.value, caplog.text
    while error:
        told, error = told + "".join(traceback.format_exception_only(error)), error.__context__
    assert not leaked(told)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://a:b@c@host.test:8/d@1.0/e?f=g@h#i", "https://host.test:8/d@1.0/e"),
        ("ftp://token@host.test?key", "ftp://host.test"),
        ("https://a:12/34@host.test/e", "https://***"),
        ("folder/what?.tsv", "folder/what?.tsv"),
    ],
)
def test_a_url_is_shown_without_its_login_and_query(url, shown):
    assert fetch.public(url) == shown
