"""Time the pages on the live run of $RELIEF_HOME: opening each in Chromium, then under simulated viewers.

python -m benchmarks.pages [--viewers-only]
"""

import asyncio
import os
import random
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from relief import paths
from relief.content.conduct import name_of
from relief.domain.constants import WINDOWS
from relief.jobs.job import COMMAND
from relief.queries.ranking import ranking
from relief.queries.view import View
from relief.store.live import live_run
from relief.ui.server.auth import AuthPolicy

TOKEN = secrets.token_urlsafe()
VIEWERS, STEPS, PAUSE_SECONDS = 20, 8, (2, 8)
EMPTY_APP = """
import streamlit as st
st.navigation([st.Page(lambda: st.title("Empty"), title=path, url_path=path) for path in ("root", "deep")]).run()
"""


@contextmanager
def server(*command: str) -> Iterator[str]:
    """Runs a command whose last argument is a free port, and gives its address once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with subprocess.Popen(
        [*command, str(port)], env=os.environ | {"RELIEF_TOKEN": TOKEN}, stdout=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def open_pages(address: str) -> None:
    """The median of five loads, after one to fill the caches, until charts and tables show.

    Streamlit takes longer to connect from a deep link, so each page is set against an empty one opened the same way.
    """
    drawn = """() => document.querySelector('h1') && document.querySelector('[data-test-script-state=notRunning]')
        && !document.querySelector('[data-testid=stSkeleton]')
        && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(chart => chart.querySelector('svg'))"""
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        empty = Path(folder, "empty.py")
        empty.write_text(EMPTY_APP)
        options = ["--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1366, "height": 768}
        )

        def load(url: str) -> float:
            start = time.perf_counter()
            tab.goto(url)
            tab.wait_for_function(drawn)
            return time.perf_counter() - start

        with server(sys.executable, "-m", "streamlit", "run", str(empty), *options, "--server.port") as bare:
            root, deep = (median([load(f"http://{bare}/{path}") for _ in range(6)][1:]) for path in ("", "deep"))
        print(f"{'empty page':12}{root:6.2f} s, by deep link {deep:.2f} s")
        load(f"http://{address}/data?token={TOKEN}")
        for page in sorted(path.stem for path in (paths.ASSETS / "pages").glob("*.py")):
            path, floor = ("", root) if page == "issues" else (page, deep)
            first, *later = (load(f"http://{address}/{path}") for _ in range(6))
            print(f"{page:12}{median(later):6.2f} s {median(later) / floor:5.1f} times   (first load {first:.2f} s)")


async def server_seconds(address: str, page: str, query: dict[str, str]) -> float:
    """From asking for a view to the end of its script. Each is a new session, which costs more than a rerun."""
    cookie = {"Cookie": "=".join(AuthPolicy(TOKEN).cookie)}
    async with connect(
        f"ws://{address}/_stcore/stream", additional_headers=cookie, max_size=None, proxy=None
    ) as stream:
        request, start = BackMsg(), time.perf_counter()
        request.rerun_script.page_name, request.rerun_script.query_string = page, urlencode(query)
        await stream.send(request.SerializeToString())
        while not (message := ForwardMsg.FromString(await stream.recv(decode=False))).HasField("script_finished"):
            if message.delta.new_element.HasField("exception"):
                raise RuntimeError(f"The page {page} failed on {query}")
        return time.perf_counter() - start


async def simulate(address: str) -> None:
    run, chance = live_run(), random.Random(0)
    issues = ranking(run, View()).head(30).to_dict("records")
    companies = run.query(
        "SELECT company FROM cells JOIN forms USING (form_id) GROUP BY 1 ORDER BY sum(complaints) DESC LIMIT 30"
    )

    async def step() -> float:
        issue, window = chance.choice(issues), {"window": str(chance.choice(WINDOWS))}
        page, query = chance.choice(
            [
                ("", {"product": issue["product"]}),
                ("", {"company": chance.choice(companies["company"])}),
                ("issue", {"issue": name_of(issue)}),
                ("issue", {"issue": name_of(issue), "part": "Complaints"}),
                ("queue", {"product": issue["product"]}),
            ]
        )
        return await server_seconds(address, page, window | query)

    async def viewer() -> list[float]:
        seconds = []
        for _ in range(STEPS):
            await asyncio.sleep(chance.uniform(*PAUSE_SECONDS))
            seconds.append(await step())
        return seconds

    def report(name: str, seconds: list[float]) -> None:
        print(
            f"{name:12} median {median(seconds) * 1000:5.0f} ms, 95th percentile "
            f"{quantiles(seconds, n=20)[-1] * 1000:5.0f} ms"
        )

    report("one viewer", [await step() for _ in range(60)])
    crowd = await asyncio.gather(*(viewer() for _ in range(VIEWERS)))
    report(f"{VIEWERS} viewers", [seconds for each in crowd for seconds in each])


if __name__ == "__main__":
    with server(*COMMAND, "serve", "--no-browser", "--port") as listening:
        if "--viewers-only" not in sys.argv:
            open_pages(listening)
        asyncio.run(simulate(listening))
