"""One home, from an empty store, through each interface that users call."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from typing import Any

from benchmarks.timing import IBD, Measured, Trial, measure, show
from ibd_assets.config.home import Home
from ibd_assets.steps.arrivals import QUIET_SECONDS
from ibd_assets.store.query import open_results

_PLACES = """{ repositoriesOrError {
    ... on RepositoryConnection { nodes { name location { name } } } } }"""
_LAUNCH = """mutation ($selector: JobOrPipelineSelector!) {
    launchRun(executionParams: {selector: $selector}) {
        ... on LaunchRunSuccess { run { id } } } }"""
_STATUS = "query ($id: ID!) { runOrError(runId: $id) { ... on Run { status } } }"


def time_home(trial: Trial, home: Home, sql: str, peer: Measured | None = None) -> Measured:
    """Gives the run on all cores."""
    if trial.wants("ui"):
        time.sleep(QUIET_SECONDS)  # the job leaves out files that are newer
        in_the_ui = _refresh_in_the_ui(_emptied(home))
        if "up to date" not in measure(IBD, "run", "--dry-run", "--home", home.root).output:
            raise SystemExit("The run in the UI left work undone, so its time is not comparable.")
        show("UI, the job `refresh`", in_the_ui, peer)
    if trial.wants("one-core"):
        one_core = measure(IBD, "run", "--home", _emptied(home).root, one_core=True)
        show("ibd run, one core", one_core, peer)
    ours = show("ibd run", measure(IBD, "run", "--home", _emptied(home).root), peer)
    show("ibd sql", measure(IBD, "sql", sql, "--home", home.root, repeats=3))
    return ours


def time_study(trial: Trial, home: Home, peer: Measured | None) -> Measured:
    ours = time_home(trial, home, "FROM leaderboard", peer)
    if "nested AUC" not in ours.output:
        raise SystemExit("The study gave no model, so its times are not comparable.")
    return ours


def rows(home: Home, sql: str) -> list[tuple[Any, ...]]:
    with open_results(home) as database:
        return database.sql(sql).fetchall()


def _emptied(home: Home) -> Home:
    shutil.rmtree(home.state, ignore_errors=True)
    return home


def _refresh_in_the_ui(home: Home) -> Measured:
    """From the click to the end of the run, with the server already up."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(query: str, **variables: object) -> Any:
        body = json.dumps({"query": query, "variables": variables})
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST", "/graphql", body, {"Content-Type": "application/json"})
            [answer] = json.load(connection.getresponse())["data"].values()
        return answer

    command = [IBD, "ui", "--home", home.root, "--port", str(port), "--no-watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            places = []
            while not places and server.poll() is None:
                time.sleep(1)
                with suppress(OSError):
                    places = ask(_PLACES)["nodes"]
            [place] = places
            selector = {"jobName": "refresh", "repositoryName": place["name"]}
            selector["repositoryLocationName"] = place["location"]["name"]
            started, run = time.perf_counter(), ask(_LAUNCH, selector=selector)["run"]
            while (status := ask(_STATUS, id=run["id"])["status"]) != "SUCCESS":
                if status == "FAILURE":
                    raise SystemExit("The run in the UI failed.")
                time.sleep(0.5)
            return Measured(time.perf_counter() - started)
        finally:
            server.terminate()
