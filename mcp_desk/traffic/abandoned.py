"""Runs whose recording process was killed, and so never said that their requests went unanswered."""

import os
import sqlite3
import time

lazy import psutil

from mcp_desk.traffic.batch import add_note
from mcp_desk.traffic.database import WAITING, Database, last_id

_CLOCK_SLACK = 5  # seconds: the system works out a process's start from its own boot time


def abandoned_runs(database: Database) -> list[int]:
    with database.transaction() as connection:
        runs = connection.execute(
            f"SELECT id, pid, started FROM runs WHERE id IN (SELECT run FROM entries WHERE {WAITING}) AND pid != ?",
            (os.getpid(),),
        ).fetchall()
    return [run for run, pid, started in runs if not still_running(pid, started)]


def settle(connection: sqlite3.Connection, runs: list[int]) -> None:
    for run in runs:
        if connection.execute(f"UPDATE entries SET status = 'no reply' WHERE {WAITING} AND run = ?", (run,)).rowcount:
            text = "The program that was recording ended abruptly. Its last lines may be missing."
            add_note(connection, last_id(connection) + 1, run, time.time(), text)


def still_running(pid: int, started: float) -> bool:
    try:
        process = psutil.Process(pid)
        # A younger process has merely been given the same number.
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < started + _CLOCK_SLACK
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
