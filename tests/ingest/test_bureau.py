"""Downloads, against a server on loopback that behaves as the Bureau's is reported to."""

import hashlib
import io
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from relief.ingest.sources import bureau
from relief.store import live
from tests.support import ID, TEXT, relief, set_rules


def zipped(frame):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("complaints.csv", frame.to_csv(index=False))
    return stream.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        fault = site.faults.pop(0) if site.faults else None
        body = site.files.get("/" + self.path.rpartition("/")[2], b"<html>Not found</html>")
        etag, status = f'"{hashlib.md5(body).hexdigest()}"', 200
        if isinstance(fault, int):
            status, body = fault, b"<html>No</html>"
        elif self.headers["If-None-Match"] == etag:
            status, body = 304, b""
        elif self.headers["If-Range"] == etag:
            status, body = 206, body[int(self.headers["Range"][6:-1]) :]
        site.log.append((self.path, status, self.headers["User-Agent"]))
        self.send_response(status)
        self.send_header("ETag", etag)
        self.send_header("Content-Type", "text/html" if body.startswith(b"<") else "application/zip")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "drop" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(complaints, monkeypatch):
    monkeypatch.setattr(bureau, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        server.site = SimpleNamespace(url=url, files={"/bulk.zip": zipped(complaints)}, faults=[], log=[])
        server.site.statuses = lambda: [status for _, status, _ in server.site.log]
        set_rules("operations", bureau={"bulk_url": f"{url}/bulk.zip", "archive_url": f"{url}/archive"})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.site
        server.shutdown()


def test_a_broken_transfer_resumes_and_an_unchanged_file_is_skipped(site, complaints):
    site.faults = [500, "drop"]
    relief("refresh", "--bureau")
    relief("refresh")
    assert site.statuses() == [500, 200, 206, 304]
    assert live.live_run().manifest.complaints == len(complaints)
    assert site.log[0][2].startswith("relief/")


def test_a_partial_file_of_an_older_version_is_not_continued(site, complaints):
    site.faults = ["drop", 500, 500, 500]
    assert "Refreshing again resumes" in relief("refresh", "--bureau", fails=True)
    site.files["/bulk.zip"] = zipped(complaints[100:])
    relief("refresh", "--bureau")
    assert live.live_run().manifest.complaints == len(complaints) - 100


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda body: b"<html>Hello</html>", "web page"),
        (lambda body: body[:-200], "cut off"),
        (lambda body: body.replace(b"Mortgage", b"Mortgagf", 1), "damaged"),
    ],
)
def test_a_bad_download_says_what_to_fetch_by_hand_and_is_not_kept(site, damage, cause):
    site.files["/bulk.zip"] = damage(site.files["/bulk.zip"])
    for _ in range(2):
        message = relief("refresh", "--bureau", fails=True)
        assert cause in message
        assert f"Download from {site.url}/bulk.zip" in message
    assert site.statuses() == [200, 200]


def test_a_403_is_final(site):
    site.faults = [403]
    assert f"(HTTP 403). Download from {site.url}/bulk.zip" in relief("refresh", "--bureau", fails=True)
    assert site.statuses() == [403]


def test_a_full_disk_is_found_before_downloading(site, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10))
    assert "too full for the download" in relief("refresh", "--bureau", fails=True)


def test_a_proxy_is_used(site, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", site.url)
    bureau.download(f"{site.url}/bulk.zip", lambda done, total: None)
    assert site.log[0][0] == f"{site.url}/bulk.zip"


def test_the_archive_lends_text_for_the_months_in_use(site, complaints):
    archived = complaints[:40].assign(**{TEXT: "Some text"})
    archived.loc[0, ID] = "withdrawn"
    names = ["CCDB_Export_1_December_2011_through_April_2018.zip", "CCDB_Export_20_July_2026.zip"]
    site.files |= {
        "/archive": "".join(f'<a href="/f/{name}">' for name in names).encode(),
        f"/{names[1]}": zipped(archived),
    }
    relief("refresh", "--bureau", "--narratives")
    found = live.live_run().manifest.reconciliation
    assert (found.complaints, found.with_narrative, found.set_aside) == (len(complaints), 39, 1)
    assert [path for path, _, _ in site.log] == ["/bulk.zip", "/archive", f"/f/{names[1]}"]
