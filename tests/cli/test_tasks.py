import json

from click.testing import CliRunner

from wobdemo.cli import main


def test_the_list_has_the_130_and_points_to_the_flight_tasks():
    done = CliRunner().invoke(main, ["tasks"])
    lines = done.stdout.splitlines()
    assert len(lines) == 130
    assert ["click-tab-2", "wob.mini.ClickTab2-v0", "scripted"] in map(str.split, lines)
    assert "flight.AA, flight.Alaska, flight.Alaska-auto" in done.stderr


def test_flights_adds_three_rows():
    lines = CliRunner().invoke(main, ["tasks", "--flights", "--json"]).stdout.splitlines()
    assert len(lines) == 133
    assert json.loads(lines[130]) == {
        "task": "flight.AA",
        "env_id": "wob.real.BookFlight-AA-v0",
        "scripted": False,
    }
