"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relief import __version__
from relief.domain.fields import DEFAULT_WINDOW, WINDOWS
from relief.errors import ReliefError

if TYPE_CHECKING:
    from relief.domain.reconciliation import Reconciliation
    from relief.store.runs import Run

TABLES = ["ranking", "scores", "gates", "terms", "movers", "coefficients", "backtest", "left_out"]
FILE = click.Path(path_type=Path)

run_option = click.option("--run", "run_id", metavar="ID", help="Use this run and not the live one.")
company_option = click.option("--company", metavar="NAME", help="Keep one company's complaints. Case does not matter.")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ReliefError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Rank the complaint issues that end in monetary relief.

    Runs, the journal and your rules live in $RELIEF_HOME, by default your user data directory.
    """
    # The arithmetic is on long thin vectors, where BLAS's threads only take cores from DuckDB.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@main.command()
@click.option("--port", type=click.IntRange(1, 65535), default=8501, show_default=True)
@click.option("--address", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--browser/--no-browser", default=True, help="Open the dashboard in a browser.")
def serve(port: int, address: str, browser: bool) -> None:
    """Start the dashboard. In an empty home, first build a generated sample."""
    from relief.jobs import job
    from relief.store.runs import run_ids
    from relief.ui.server.start import check_address, serve

    check_address(address, port)
    if not run_ids() and not job.is_running():
        job.run_to_end(["--sample"])
    serve(address, port, browser=browser)


@main.command()
@click.argument("files", nargs=-1, type=FILE, metavar="[FILE]...")
@click.option("--add", is_flag=True, help="Merge into the live run's history. Alone, rebuild from that history.")
@click.option("--bureau", is_flag=True, help="Download the Bureau's whole database.")
@click.option("--narratives", is_flag=True, help="Add the narratives from the Bureau's archive.")
@click.option("--sample", is_flag=True, help="Use generated complaints.")
@company_option
@click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="Ignore later complaints and hide the outcomes of the last 60 days. Never repeated.",
)
@click.option("--by", hidden=True)
def refresh(files: tuple[Path, ...], as_of: datetime | None, by: str | None, **options: Any) -> None:
    """Build a run from files or folders, and make it live. With no source, repeat the live run's.

    Reads CSV, TSV, xlsx, Parquet and JSON, also zipped or gzipped. A run that looks worse than the live one is
    held until you publish it.
    """
    from relief.refresh import refresh
    from relief.store.journal import local_user
    from relief.store.manifest import Request

    request = Request(files=[path.absolute() for path in files], as_of=as_of and as_of.date(), **options)
    click.echo(refresh(request, by or local_user()).message, err=True)


@main.command()
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
@company_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def check(files: tuple[Path, ...], company: str | None, as_json: bool) -> None:
    """Report what a refresh would read from these files. Stores nothing."""
    from relief import rules
    from relief.ingest.check import scratch_history
    from relief.ingest.formats.source_table import HeaderReader

    run_rules = rules.load_run_rules()
    with scratch_history(files, HeaderReader(run_rules.columns), run_rules.taxonomy, company) as (_, found):
        lines = [*_reconciliation_lines(found), found.contents(), *found.missing()]
        click.echo((found.model_dump_json(indent=2) if as_json else "\n".join(lines)).encode())


@main.command()
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
@run_option
def score(files: tuple[Path, ...], run_id: str | None) -> None:
    """Score and route new complaints, as CSV on standard output. They need no outcome."""
    from relief.score import score_files

    click.echo("\n".join(_reconciliation_lines(score_files(_open(run_id), files, sys.stdout.buffer))), err=True)


@main.command()
@click.argument("table", type=click.Choice(TABLES), metavar="TABLE")
@run_option
@click.option("--window", type=click.Choice(WINDOWS), help=f"Days, for ranking and movers. [default: {DEFAULT_WINDOW}]")
@click.option("--product", metavar="NAME", help="Keep one product, in ranking and movers.")
@click.option("--company", metavar="NAME", help="Keep one company, in ranking and movers.")
@click.option("--sub-issues", is_flag=True, help="Rank sub-issues.")
def export(
    table: str,
    run_id: str | None,
    window: int | None,
    product: str | None,
    company: str | None,
    sub_issues: bool,
) -> None:
    """Write a table of a run as CSV on standard output.

    \b
    ranking       Issues by expected relief cases
    scores        Every complaint's score from each model, to recompute the gates
    gates         Each model's gates and results
    terms         The narrative model's vocabulary and weights
    movers        Issues whose complaints changed beyond chance
    coefficients  The metadata model's weights
    backtest      The ranking's errors, quarter by quarter
    left_out      The duplicate and set-aside rows
    """
    from relief.queries import exports
    from relief.queries.spreadsheet import write_csv
    from relief.queries.view import View, spelled

    if ((window or product or company) and table not in ("ranking", "movers")) or (sub_issues and table != "ranking"):
        raise ReliefError(f"That filter does not apply to {table}. See relief export --help.")
    run = _open(run_id)
    view = View(
        window or DEFAULT_WINDOW,
        spelled(run, "product", product),
        spelled(run, "company", company),
        sub_issues,
    )
    write_csv(exports.export(run, table, view), sys.stdout.buffer, generated=run.manifest.generated)


@main.command()
@run_option
@click.option("-o", "--output", type=FILE, metavar="FILE", help="Write here and not to standard output.")
def report(run_id: str | None, output: Path | None) -> None:
    """Write the validation report: one HTML file that opens offline."""
    from relief.report.validation import validation_report
    from relief.store import signoffs

    run = _open(run_id)
    page = validation_report(run, signoffs.of_run(run)).encode()
    with click.open_file(output or "-", "wb") as stream:
        stream.write(page)


@main.group(invoke_without_command=True)
@click.pass_context
def runs(ctx: click.Context) -> None:
    """List, publish, roll back and prune runs. Alone, list them."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_runs)


@runs.command("list")
def list_runs() -> None:
    """List the runs, newest first."""
    from relief.content.columns import display
    from relief.queries.runs import run_history

    table = run_history()
    click.echo(display(table, list(table)).to_string(index=False) if len(table) else "There are no runs yet.")


@runs.command()
@click.argument("run_id", metavar="ID")
@click.option("--reason", default="", help="Why. Required for a run that would be held.")
def publish(run_id: str, reason: str) -> None:
    """Make a run live."""
    from relief.store import journal, live

    live.publish(run_id, journal.local_user(), reason)
    click.echo(f"Run {run_id} is live.", err=True)


@runs.command()
def rollback() -> None:
    """Return to the run that was live before this one."""
    from relief.store import journal, live

    click.echo(f"Run {live.roll_back(journal.local_user())} is live.", err=True)


@runs.command()
@click.option("--keep", type=click.IntRange(0), required=True, help="How many of the newest runs to keep.")
def prune(keep: int) -> None:
    """Delete old runs. The live run and signed runs are always kept."""
    from relief.store import journal, live

    click.echo(f"Pruned: {', '.join(live.prune(keep, journal.local_user())) or 'nothing'}.", err=True)


def _open(run_id: str | None) -> "Run":
    from relief.store.live import live_run
    from relief.store.runs import open_run

    return open_run(run_id) if run_id else live_run()


def _reconciliation_lines(found: "Reconciliation") -> list[str]:
    return [f"{found.equation()}.", *(f"  {entry.describe()}" for entry in found.left_out), *found.warnings()]
