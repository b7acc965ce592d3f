import json
import resource
import signal
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import wobdemo
from tests.support import answers, eventually, free_port, run, shared
from tests.support.recordings import (
    fill,
    instruction,
    picture,
    pointer,
    reward,
    write_2017,
    write_episodes,
)


@pytest.fixture(autouse=True)
def _no_browser(monkeypatch):
    monkeypatch.setenv("WOBDEMO_BROWSER", "none")


@pytest.fixture
def folder(tmp_path):
    write_episodes(tmp_path / "in" / "r", [1, -1, 0.5, 1, 1], instruction="Tippe „ä“")
    wobdemo.load(tmp_path / "in")[4].mark(discarded=True)
    return tmp_path / "in"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    for name in ("ann", "bob"):
        write_episodes(root / name, [1] * 250, demonstrator=name)
    return root


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def load_dataset(path):
    import datasets

    return datasets.load_dataset(str(path))


def test_gestures_open_with_datasets(folder, tmp_path):
    said = run("export", folder, "-o", tmp_path / "click-test").stdout
    assert "Left out 3 episodes: 1 failed, 1 with partial credit, 1 discarded." in said
    rows = load_dataset(tmp_path / "click-test")["train"]
    assert [(row["index"], row["action"]["kind"]) for row in rows] == [
        (0, "type"),
        (0, "click"),
        (3, "type"),
        (3, "click"),
    ]
    last = rows[3]
    assert np.array_equal(last["image"], picture(7))
    assert (last["action"]["x"], last["action"]["y"], last["time"]) == (3, 100, 0.9)
    names = "task", "instruction", "reward", "raw_reward", "seed", "demonstrator", "source", "drawn"
    assert [last[name] for name in names] == [
        "click-button",
        "Tippe „ä“",
        0.9,
        1,
        3,
        "ann",
        "human",
        False,
    ]
    assert str(tmp_path) not in (tmp_path / "click-test" / "README.md").read_text()


def test_frames_are_the_steps_of_load(folder, tmp_path):
    run(
        "export",
        folder,
        "-o",
        tmp_path / "out",
        "--level",
        "frames",
        "--fps",
        4,
        "--min-reward",
        0.5,
    )
    rows = load_dataset(tmp_path / "out")["train"]
    steps = [step for e in wobdemo.load(folder) if e.raw_reward > 0 for step in e.steps(4)]
    for row, (frame, actions) in zip(rows, steps, strict=True):
        assert np.array_equal(row["image"], frame)
        kinds = {
            "pointer": (wobdemo.PointerEvent, "x y buttonmask"),
            "key": (wobdemo.KeyEvent, "key down"),
        }
        assert [
            kinds[e["type"]][0](*map(e.get, kinds[e["type"]][1].split())) for e in row["action"]
        ] == actions


@pytest.mark.parametrize(
    ("name", "level", "steps"), [("out", "gestures", 2), ("mine-v3", "frames", 12)]
)
def test_minari_opens_it_losslessly(folder, tmp_path, monkeypatch, name, level, steps):
    import minari

    run("export", folder, "-o", tmp_path / name, "--format", "minari", "--level", level)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "out" if name == "out" else tmp_path))
    dataset = minari.load_dataset("train-v0" if name == "out" else name)
    assert (dataset.total_episodes, dataset.total_steps) == (2, 2 * steps)
    episode = dataset[1]
    assert len(episode.observations["frame"]) == len(episode.actions["json"]) + 1 == steps + 1
    assert np.array_equal(episode.observations["frame"][-2], picture(7))
    assert (episode.rewards.sum(), episode.terminations.tolist()) == (
        0.9,
        [False] * (steps - 1) + [True],
    )
    for space, values in [
        (dataset.observation_space, episode.observations),
        (dataset.action_space, episode.actions),
    ]:
        assert {key: column[0] for key, column in values.items()} in space
    (metadata,) = dataset.storage.get_episode_metadata([1])
    assert (metadata["seed"], metadata["source"], metadata["raw_reward"]) == (3, "human", 1)


def test_stanford_frames_are_marked_as_drawn(tmp_path):
    run("export", shared("stanford"), "-o", tmp_path / "out")
    rows = load_dataset(tmp_path / "out")["train"]
    assert set(rows["drawn"]) == {True}
    assert "drawn from the DOM" in (tmp_path / "out" / "README.md").read_text()
    assert {"button", "input_text"} <= {target and target["tag"] for target in rows["target"]}


def test_splits_are_stable_and_jobs_change_nothing(corpus, tmp_path):
    run("export", corpus, "-o", tmp_path / "one", "--val", 0.1)
    run("export", corpus, "-o", tmp_path / "two", "--val", 0.1, "--jobs", 2)
    run("export", corpus / "bob", "-o", tmp_path / "part", "--val", 0.1)
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")
    whole, part = load_dataset(tmp_path / "one"), load_dataset(tmp_path / "part")
    held_out = set(whole["validation"]["seed"])
    assert 15 < len(held_out) < 40
    assert held_out == set(part["validation"]["seed"])
    assert not held_out & set(whole["train"]["seed"])


def test_a_cluster_survives_losing_a_worker(corpus, tmp_path, spawn, background):
    port, options = free_port(), ["--level", "frames"]
    dask = sys.executable, "-m", "dask"
    spawn(
        *dask,
        "scheduler",
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    eventually(lambda: answers(port))
    worker = (
        "worker",
        f"tcp://127.0.0.1:{port}",
        "--host",
        "127.0.0.1",
        "--no-nanny",
        "--nthreads",
        1,
    )
    doomed = spawn(*dask, *worker, "--no-dashboard")
    command = background(
        "export", corpus, "-o", tmp_path / "cluster", *options, "--scheduler", f"127.0.0.1:{port}"
    )
    eventually(lambda: list(tmp_path.glob(".cluster*/shards/.train-2*")), 90)
    doomed.kill()
    spawn(*dask, *worker, "--no-dashboard"), spawn(*dask, *worker, "--no-dashboard")
    command.finish()
    run("export", corpus, "-o", tmp_path / "local", *options)
    assert files_in(tmp_path / "cluster") == files_in(tmp_path / "local")


def test_nothing_is_overwritten_unasked(folder, tmp_path):
    run("export", folder, "-o", tmp_path / "out")
    before = files_in(tmp_path)
    assert "--force" in run("export", folder, "-o", tmp_path / "out", status=1).stderr
    assert (
        "not an earlier export" in run("export", folder, "-o", folder, "--force", status=1).stderr
    )
    run("export", folder, "-o", tmp_path / "out", "--force", "--task", "terminal", status=1)
    assert files_in(tmp_path) == before
    assert set(load_dataset(tmp_path / "out")["train"]["index"]) == {0, 3}
    run("export", folder, "-o", tmp_path / "out", "--force", "--outcome", "failure")
    assert set(load_dataset(tmp_path / "out")["train"]["index"]) == {1}, "a stale cache"


@pytest.mark.parametrize(
    ("name", "format"), [("out", "parquet"), ("out", "minari"), ("clicks-v0", "minari")]
)
def test_force_spares_what_was_put_into_an_export(folder, tmp_path, name, format):
    arguments = "export", folder, "-o", tmp_path / name, "--format", format, "--force"
    run(*arguments)
    (tmp_path / name / ".DS_Store").touch()
    run(*arguments)
    write_episodes(tmp_path / name / "data" / "more")
    before = files_in(tmp_path)
    assert "it holds data/more/" in run(*arguments, status=1).stderr
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failure_or_ctrl_c_leaves_nothing(corpus, tmp_path, background, jobs):
    arguments = "export", corpus, "-o", tmp_path / "out", "--level", "frames", "--jobs", jobs
    said = run(
        *arguments,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
    )
    assert "cannot be written" in said.stderr
    command = background(*arguments)
    eventually(lambda: list(tmp_path.glob(".out*/shards/*")))
    command.finish(status=1, signal=signal.SIGINT)
    assert not list(tmp_path.iterdir())


def test_a_damaged_episode_is_left_out_whole(tmp_path):
    rows = [instruction(1, "A"), reward(3, 1), instruction(4, "B"), reward(8, 1)]
    clicks = [(time, pointer(20, 90, 1) + pointer(20, 90)) for time in (2000, 4500, 7000)]
    write_2017(tmp_path / "r", rows, [(1, fill(bytes(4))), (5000, b"\xee")], clicks)
    done = run("export", tmp_path / "r", "-o", tmp_path / "out", status=1)
    assert "1 damaged" in done.stdout
    assert pq.read_table(tmp_path / "out" / "data")["instruction"].to_pylist() == ["A"]


EXTRAS = [
    ("pyarrow", [], "parquet"),
    ("minari", ["--format", "minari"], "minari"),
    ("distributed", ["--scheduler", "x"], "dask"),
]


@pytest.mark.parametrize(("module", "options", "extra"), EXTRAS)
def test_a_missing_extra_names_its_install_command(folder, tmp_path, module, options, extra):
    arguments = json.dumps(["export", str(folder), "-o", str(tmp_path / "out"), *options])
    script = (
        f"import sys; sys.modules['{module}'] = None; import wobdemo.cli as c; c.main({arguments})"
    )
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert said == f"Error: This needs {module}. Install it: pip install 'wobdemo[{extra}]'\n"


@pytest.mark.parametrize(("module", "options"), [extra[:2] for extra in EXTRAS])
def test_an_extra_that_will_not_import_says_why(folder, tmp_path, monkeypatch, module, options):
    """pip puts pyarrow 27 beside numpy 1.26 without a word, and it then fails like this."""
    (tmp_path / f"{module}.py").write_text("raise ImportError('needs NumPy 2.0.\\nAnd more.')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    said = run("export", folder, "-o", tmp_path / "out", *options, status=1).stderr
    assert said == (
        f"Error: {module} is installed, but cannot be imported: needs NumPy 2.0."
        f" Try: pip install --upgrade numpy {module}\n"
    )
    assert not (tmp_path / "out").exists()
