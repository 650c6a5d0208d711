"""Downloads from the Consumer Financial Protection Bureau: resumed, skipped when unchanged, and verified."""

import json
import re
import shutil
import time
import zipfile
from calendar import month_abbr
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from html import unescape
from pathlib import Path, PurePosixPath
from urllib.parse import urljoin, urlsplit

import requests
from tqdm import tqdm

from relief import __version__, paths
from relief.errors import ReliefError
from relief.ingest.sources.files import MAX_UNPACKED_BYTES, DamagedFileError, check_size
from relief.rules import Bureau

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
TIMEOUT_SECONDS = 60
HEADERS = {"User-Agent": f"relief/{__version__} (complaint analysis)", "Accept-Encoding": "identity"}
TRY_AGAIN = (424, 429, 500, 502, 503, 504)

OnBytes = Callable[[int, int], None]


def bulk_file(rules: Bureau, on_bytes: OnBytes) -> Path:
    return download(rules.bulk_url, on_bytes)


def narrative_archives(rules: Bureau, data_end: date, on_bytes: OnBytes) -> list[Path]:
    """The archive's zips that cover the data's last months."""
    try:
        page = requests.get(rules.archive_url, headers=HEADERS, timeout=TIMEOUT_SECONDS)
        page.raise_for_status()
    except requests.RequestException as error:
        raise _by_hand(f"The list of narrative archives could not be read ({error}).", rules.archive_url) from None
    links = re.findall(r"""href=["']([^"']*CCDB[^"']*\.zip)["']""", page.text, re.IGNORECASE)
    if not links:
        raise _by_hand("The Bureau's page links to no narrative archive that we recognise.", rules.archive_url)
    last = data_end.year * 12 + data_end.month
    urls = dict.fromkeys(urljoin(page.url, unescape(link)) for link in links)
    return [download(url, on_bytes) for url in urls if covers(_file_name(url), last - rules.narrative_months + 1, last)]


def covers(name: str, first: int, last: int) -> bool:
    """Whether an archive's name reaches into these months, counted as year * 12 + month.

    A name that gives no year is assumed to, as a needless download costs less than missing text.
    """
    period = re.sub(r"^\D*\d{1,3}(?!\d)", "", name.lower())
    years = [int(year) for year in re.findall(r"20\d\d", period)]
    names = [abbreviation.lower() for abbreviation in month_abbr]
    months = [names.index(found) for found in re.findall("|".join(names[1:]), period)] or [1, 12]
    return not years or (years[0] * 12 + months[0] <= last and years[-1] * 12 + months[-1] >= first)


def download(url: str, on_bytes: OnBytes) -> Path:
    target = paths.private_folder("downloads") / _file_name(url)
    for attempt in range(ATTEMPTS):
        time.sleep(FIRST_WAIT_SECONDS * (2**attempt - 1))
        try:
            _transfer(url, target, on_bytes)
        except requests.RequestException as error:
            cause = error
        else:
            return target
    raise _by_hand(f"The download kept failing ({cause}). Refreshing again resumes it.", url)


def _file_name(url: str) -> str:
    return PurePosixPath(urlsplit(url).path).name or "complaints.csv.zip"


def _transfer(url: str, target: Path, on_bytes: OnBytes) -> None:
    """One attempt. A .version file beside each download, whole or partial, records its URL and ETag."""
    partial = target.with_name(target.name + ".part")
    headers = HEADERS.copy()
    if version := _version(partial, url):
        headers |= {"Range": f"bytes={partial.stat().st_size}-", "If-Range": version}
    elif version := _version(target, url):
        headers["If-None-Match" if version.endswith('"') else "If-Modified-Since"] = version
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        version = response.headers.get("ETag") or response.headers.get("Last-Modified")
        if response.status_code == 304 or (
            response.status_code == 200 and version and version == _version(target, url)
        ):
            return
        if response.status_code == 416:
            partial.unlink()
        if response.status_code in (416, *TRY_AGAIN):
            response.raise_for_status()
        if not response.ok:
            raise _by_hand(f"The Bureau's server refused the download (HTTP {response.status_code}).", url)
        if "html" in response.headers.get("Content-Type", ""):
            raise _by_hand("The Bureau's server sent a web page in place of the data.", url)
        if response.status_code != 206:
            partial.write_bytes(b"")
            paths.replace_text(_note(partial), json.dumps({url: version}))
        _append(response, partial, on_bytes)
    _verify(partial, url)
    partial.replace(target)
    _note(partial).replace(_note(target))


def _append(response: requests.Response, partial: Path, on_bytes: OnBytes) -> None:
    start, remaining = partial.stat().st_size, int(response.headers.get("Content-Length", 0))
    free = shutil.disk_usage(partial.parent).free
    if remaining > free:
        raise ReliefError(
            f"The disk is too full for the download: it needs {remaining / 1e6:,.0f} MB and {free / 1e6:,.0f} MB are "
            f"free. Free some space, or download {response.url} to another disk and refresh from that file."
        )
    with (
        partial.open("ab") as stream,
        tqdm(desc=partial.stem, total=start + remaining, initial=start, unit="B", unit_scale=True) as bar,
    ):
        for chunk in response.iter_content(2**16):
            bar.update(stream.write(chunk))
            check_size(partial.stem, stream.tell(), MAX_UNPACKED_BYTES)
            on_bytes(stream.tell(), start + remaining)


def _verify(partial: Path, url: str) -> None:
    """A whole zip ends with its directory. Checksums are compared as the members are read."""
    if not zipfile.is_zipfile(partial):
        with partial.open("rb") as stream:
            fault = (
                "a zip that is cut off" if stream.read(2) == b"PK" else "a web page, or something else that is no zip"
            )
        partial.unlink()
        raise _by_hand(f"The Bureau's server sent {fault}.", url)


@contextmanager
def refetch_if_damaged(downloads: list[Path], url: str) -> Iterator[None]:
    """If reading finds a download damaged, the next refresh fetches it again although the server's is unchanged."""
    try:
        yield
    except DamagedFileError as error:
        for path in downloads:
            _note(path).unlink(missing_ok=True)
        raise _by_hand(f"{error} Refreshing again fetches one.", url) from None


def _note(path: Path) -> Path:
    return path.with_name(path.name + ".version")


def _version(path: Path, url: str) -> str | None:
    return json.loads(_note(path).read_bytes()).get(url) if path.exists() and _note(path).exists() else None


def _by_hand(cause: str, url: str) -> ReliefError:
    return ReliefError(f"{cause} Download from {url} in a browser, then upload it or run: relief refresh FILE")
