import pytest

from wobdemo import WobdemoError
from wobdemo.core import task_names, tasks
from wobdemo.core.episode_info import outcome_of


@pytest.mark.parametrize(
    "name",
    [
        "wob.mini.ClickTab2-v0",
        "WOB.MINI.clicktab2-V0",
        "ClickTab2",
        "click-tab-2",
        "miniwob/click-tab-2-v1",
    ],
)
def test_every_spelling_finds_the_task(name):
    assert tasks.resolve(name).name == "click-tab-2"


def test_ids_and_names_map_both_ways():
    assert len(tasks.built_in()) == 130
    assert tasks.resolve("wob.mini.DragItem-v0").name == "drag-circle"
    for task in tasks.built_in().values():
        assert task_names.name_of(task.env_id) == task.name
        assert tasks.resolve(task.env_id) == tasks.resolve(str(task.page)) == task


def test_a_typo_gets_suggestions():
    with pytest.raises(WobdemoError, match="Did you mean click-button"):
        tasks.resolve("clik-buton")


@pytest.mark.parametrize(
    ("task", "reward", "raw", "outcome"),
    [
        ("find-greatest", 0.08, 0.1, "partial"),
        ("circle-center", 0.5, 0.8, "success"),
        ("circle-center", 0.5, 0.79, "partial"),
        ("odd-or-even", 0.5, sum([0.1] * 10), "success"),
        ("click-button", 0.0, 1, "success"),
        ("click-button", 0.0, 0.0, "failure"),
        ("click-button", 0.1, None, "success"),
        ("click-button", None, None, "unknown"),
    ],
)
def test_outcomes(task, reward, raw, outcome):
    assert outcome_of(task, reward, raw) == outcome
