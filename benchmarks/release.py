"""Today's code against the first release, which is taken from git and run by the same Python."""

import shutil
import subprocess
import sys

from benchmarks.measuring import medians, row, timed
from benchmarks.running import TEN_TASKS
from tests.support import ROOT

RELEASE = "2fc75f5"
SCRIPTED = "record", *TEN_TASKS, "--agent", "scripted"
# The rows of a finished export, taken to Python and written again.
EXPORT_FLOOR = """import pathlib, sys
import click, numpy, pyarrow, pyarrow.parquet as pq
for shard in pathlib.Path(sys.argv[1]).rglob("*.parquet"):
    table = pq.ParquetFile(shard).read()
    pq.write_table(pyarrow.Table.from_pylist(table.to_pylist(), table.schema), sys.argv[2])
"""


def commands(work):
    """The `wobdemo` command of today, and that of the release."""
    source = work / RELEASE
    if not source.exists():
        archive = work / "release.tar"
        subprocess.run(["git", "archive", "-o", archive, RELEASE, "src"], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, source)
        subprocess.run([sys.executable, "-m", "compileall", "-q", source], check=True)
    return {
        name: ("env", f"PYTHONPATH={tree / 'src'}", sys.executable, "-m", "wobdemo")
        for name, tree in (("today", ROOT), ("release", source))
    }


def record(work):
    pair = [
        timed(*command, *SCRIPTED, "--seed", 0, "-n", 100, "-o", work / f"recorded-{name}")
        for name, command in commands(work).items()
    ]
    name = "100 scripted episodes of ten tasks, whole process"
    row(name, f"release {RELEASE}", *medians(*pair, rounds=3), faster=2)


def export(work):
    """Both read what the release has recorded."""
    stored = work / "recorded-release"
    timed(*commands(work)["release"], *SCRIPTED, "--quota", 30, "-o", stored)()
    pair = [
        timed(*command, "export", stored, "-o", work / f"exported-{name}", "--force")
        for name, command in commands(work).items()
    ]
    bare = timed(sys.executable, "-c", EXPORT_FLOOR, work / "exported-today", work / "floor")
    today, release, floor = medians(*pair, bare)
    against = f"release {RELEASE}"
    row(
        "`export` of the gestures of 300 episodes, whole process", against, today, release, faster=2
    )
    row("its floor: importing, and copying the finished rows", against, floor, release)
