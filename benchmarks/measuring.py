"""Timing, and the table's rows."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

WOBDEMO = Path(sys.executable).with_name("wobdemo")


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def process(*command, **options):
    """Runs a command, and returns its seconds and its own peak memory in MB."""
    began = time.perf_counter()
    # Through a small parent, since a child's peak starts from the size of whoever forked it.
    wrapper = """import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss); sys.exit(bool(status))"""
    done = subprocess.run(
        [sys.executable, "-S", "-c", wrapper, *map(str, command)],
        capture_output=True,
        check=True,
        **options,
    )
    return time.perf_counter() - began, int(done.stdout.split()[-1]) / (
        1024**2 if sys.platform == "darwin" else 1024
    )


def timed(*command, source=os.devnull):
    """A function that runs the command, and returns its seconds."""

    def run():
        with open(source, "rb") as stdin:
            return seconds(
                lambda: subprocess.run(
                    list(map(str, command)), stdin=stdin, capture_output=True, check=True
                )
            )

    return run


def medians(*measures, rounds=5):
    """The measures take turns, so that a drift of the machine's speed hits them alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def row(work, against, ours, theirs, *, faster=None, within=None, unit="s"):
    ratio = theirs / ours if faster else ours / theirs
    met = ratio >= faster if faster else ratio <= within
    result = f"{ratio:.1f}x as fast" if faster else f"{ratio:.2f}x"
    target = f"{faster}x as fast" if faster else f"at most {within}x"
    figures = f"{ours:.3g} {unit} | {theirs:.3g} {unit}"
    print(
        f"| {work} | {against} | {figures} | {result} | {target}{'' if met else ', **missed**'} |",
        flush=True,
    )
