"""The real command, on loopback."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.parse import quote

import lxml.html
import pytest
import requests
from browser import needs_chromium, rendered
from libretranslatepy import LibreTranslateAPI

from nmt import Translator

LINES = ["The dog sleeps.", "The small cat sees Zorkul.", "Okonkwo has 12 dogs.", "A bird sings."]
ORDER = {"q": LINES[0], "source": "en", "target": "fr"}
FRIEND = "https://friend.example"


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "pipeline", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as p:
        try:
            first = p.stdout.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+", first)
            assert url, first
            yield url[0], p
        finally:
            p.kill()


@pytest.fixture(scope="module")
def url(exported, tmp_path_factory):
    """With a second model, the same one under another name for its target."""
    other = tmp_path_factory.mktemp("other")
    for path in exported.iterdir():
        content = path.read_bytes()
        renamed = path.name == "target.tokenizer.json"
        (other / path.name).write_bytes(content.replace(b'"fr"', b'"wa"') if renamed else content)
    with serving("--model", exported, "--model", other, "--allow-origin", FRIEND) as (url, _):
        yield url


@pytest.fixture(scope="module")
def expected(exported):
    return Translator.load(exported).translate(LINES)


def post(url, headers=None, **changes):
    return requests.post(f"{url}/translate", json=ORDER | changes, headers=headers, timeout=60)


def test_the_real_client_translates_lists_and_detects(url, expected):
    client = LibreTranslateAPI(url)
    assert client.translate(LINES[1], "en", "fr") == expected[1]
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["fr", "wa"]},
        {"code": "fr", "name": "French", "targets": []},
        {"code": "wa", "name": "Walloon", "targets": []},
    ]
    assert client.detect("the dog") == [{"confidence": 100, "language": "en"}]
    assert requests.get(f"{url}/health", timeout=60).json() == {"status": "ok"}


def test_a_list_keeps_its_order_and_a_text_its_lines(url, expected):
    texts = ["", f"{LINES[0]}\r\n\r\n{LINES[1]}\n", LINES[2]]
    found = post(url, q=texts, source="auto", target="fr_CA").json()
    assert found["translatedText"] == ["", f"{expected[0]}\r\n\r\n{expected[1]}\n", expected[2]]
    assert [each["language"] for each in found["detectedLanguage"]] == ["en"] * 3
    assert post(url, q=[]).json() == {"translatedText": []}


def test_alternatives_differ_and_stop_at_the_beam(url, expected):
    found = post(url, alternatives=50).json()
    assert found["translatedText"] == expected[0]
    assert 2 < len({expected[0], *found["alternatives"]}) == 1 + len(found["alternatives"]) <= 5


def test_html_keeps_its_markup(url, expected):
    page = '<p class="a">{}</p><script>the(dog)</script>'
    found = post(url, q=page.format(LINES[0]), format="html").json()
    assert found == {"translatedText": page.format(expected[0])}


def test_many_clients_each_get_their_own_lines(url, expected):
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda line: post(url, q=line).json()["translatedText"], LINES * 25)
    assert list(found) == expected * 25


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"target": "de"}, "There is en to fr"),
        ({"source": "fr", "target": "en"}, "No model"),
        ({"q": None}, "Invalid request: q"),
        ({"q": "\ud800"}, "Invalid request"),
        ({"format": "pdf"}, "format"),
        ({"alternatives": -1}, "alternatives"),
        ({"q": ["a" * 60_000] * 2}, "100,000 characters"),
        ({"q": '<html lang="de">Hund', "format": "html"}, "The HTML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_why(url, changes, told):
    refused = post(url, **changes)
    assert refused.status_code == 400
    assert told in refused.json()["error"]


def test_a_body_past_the_limit_is_refused(url):
    assert post(url, padding="a" * 1_220_000).status_code == 413


def test_only_our_page_and_named_sites_may_call(url):
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        refused = post(url, {"Origin": origin})
        assert refused.status_code == 403
        assert "access-control-allow-origin" not in refused.headers
    assert post(url, {"Host": "other.example", "Origin": "http://other.example"}).status_code == 403
    assert post(url, {"Origin": url}).ok
    assert post(url, {"Host": "friend.example"}).ok
    assert post(url, {"Origin": FRIEND}).headers["access-control-allow-origin"] == FRIEND


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_key_is_required_no_text_is_logged_and_it_stops_cleanly(exported, tmp_path, stop):
    (tmp_path / "memory.tsv").write_text(f"en\tfr\n{LINES[0]}\tApprouvé.\n", "utf-8")
    options = "--model", exported, "--key", "sésame", "--memory", tmp_path / "memory.tsv"
    with serving(*options) as (url, process):
        assert LibreTranslateAPI(url, "sésame").translate(LINES[0], "en", "fr") == "Approuvé."
        for key in (None, "sesame"):
            with pytest.raises(HTTPError, match="403"):
                LibreTranslateAPI(url, key).translate(LINES[0], "en", "fr")
        assert requests.get(f"{url}/translate?q=secret", timeout=60).status_code == 405
        process.send_signal(stop)
        assert process.communicate(timeout=60)[0] == "Stopped.\n"
        assert process.returncode == 0


def test_what_cannot_be_served_is_refused(nmt, url, exported):
    port, model = url.rpartition(":")[2], ("serve", "--model", exported)
    assert "Cannot listen" in nmt(*model, "--port", port, fails=True).stderr
    assert "Two models" in nmt(*model, *model[1:], "--port", 0, fails=True).stderr
    assert "one site" in nmt(*model, "--allow-origin", "*", fails=True).stderr


@needs_chromium
def test_the_page_explains_a_sentence_and_runs_no_users_text(url, exported, tmp_path):
    line = "The dog sees 1234 <img src=x onerror=\"document.title='run'\"> cats."
    (best,) = Translator.load(exported).decode([line])[0]
    page = lxml.html.fromstring(rendered(f"{url}/#q={quote(line)}", tmp_path))
    assert page.findtext(".//title") == "Try a translation model"
    assert not page.xpath("//img")
    assert page.get_element_by_id("translation").text == best.text
    assert "<img" in best.text
    assert page.xpath("//*[@id='alternatives']//li")
    assert len(page.xpath("//*[@id='attention']//td")) == best.attention.size
    assert "1234" in page.xpath("//*[@id='replacements']//td//text()")
    assert not [link for *_, link, _ in page.iterlinks() if "//" in link]
