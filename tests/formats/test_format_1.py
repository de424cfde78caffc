"""Every version must open what format 1 wrote. The files in format-1/ are never made again.

They are as optplay 0.1.0 wrote them, except that the data file's path was made relative.
"""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import optplay
from pytest import approx

LOSSES = [0.656194779086625, 0.4168780608806772, 0.1228157537383424, 0.03747622010821808, None]
LEADERBOARD = [8, 2, 7, 0, 6, 3, 4, 5, 1]
BEST_SCORE = 0.007903830538187717


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "records"))
    monkeypatch.setenv("OPTPLAY_HOME", str(tmp_path))


def assert_is_the_race(document):
    runs = document["runs"]
    assert [(run["label"], run["seed"], run["status"]) for run in runs] == [
        ("plain", 3, "finished"),
        ("plain", 4, "finished"),
        ("batch norm", 3, "finished"),
        ("batch norm", 4, "finished"),
        ("wild", 3, "diverged"),
    ]
    assert [run["final"]["loss"] for run in runs] == approx(LOSSES)
    assert runs[0]["history"]["val_step"] == [0, 4, 8, 12]
    assert runs[4]["history"]["position"][0] == [-1.5, 2]
    assert runs[4]["findings"][0]["kind"] == "diverged"
    assert document["data"]["features"] == ["length", "width", "soil"]
    assert document["warnings"] == []


def assert_is_the_search(document):
    trials = document["trials"]
    assert [trial["id"] for trial in trials] == LEADERBOARD
    assert [trial["status"] for trial in trials] == ["finished"] * 5 + ["pruned"] * 4
    assert trials[0]["score"] == approx(BEST_SCORE)
    assert trials[0]["params"]["batch_size"] == 15
    assert document["winner"]["test_loss"]["median"] == approx(0.20570555637515603)


RECORDS = [("run", assert_is_the_race), ("search", assert_is_the_search)]


def test_the_scenario_gives_its_numbers():
    assert_is_the_race(optplay("run", "scenario.toml", "--json").json)


@pytest.mark.parametrize(("name", "outcomes"), [("scenario.toml", 11), ("run", 11), ("search", 1)])
def test_the_claims_hold(name, outcomes):
    checked = optplay("replay", name, "--check", "--json", "--workers", 1).json
    assert [outcome["passed"] for outcome in checked["outcomes"]] == [True] * outcomes
    assert checked["warnings"] == []


def test_history_lists_both():
    listed = optplay("history", "--json").json
    assert [(each["title"], each["status"], each["count"]) for each in listed] == [
        ("Plants, searched", "finished", 9),
        ("Plants", "finished", 5),
    ]
    assert [each["best"]["label"] for each in listed] == ["trial 8", "batch norm"]


@pytest.mark.parametrize("command", ["history", "replay", "resume", "watch"])
@pytest.mark.parametrize(("record", "assert_is_it"), RECORDS)
def test_a_record_opens_whole(command, record, assert_is_it):
    assert_is_it(optplay(command, record, "--json").json)


@pytest.mark.parametrize(("record", "assert_is_it"), RECORDS)
def test_an_interrupted_record_resumes(record, assert_is_it):
    log = Path(record, "log.jsonl")
    log.write_bytes(b"\n".join(log.read_bytes().split(b"\n")[:8])[:-9])
    Path(record, "weights.npz").unlink()
    assert_is_it(optplay("resume", record, "--json", "--workers", 1).json)
    assert optplay("predict", record, "new.csv", "--json").json["predictions"] == ["herb", "shrub"]


@pytest.mark.parametrize(
    ("record", "herb"),
    [("run", [0.979471295, 0.016672968]), ("search", [0.998228952, 0.073603708])],
)
def test_the_weights_predict_with_no_data_file(record, herb):
    Path("plants.csv").unlink()
    assert optplay("export", record, "--to", "weights", "--out", "model.npz").status == 0
    assert np.load("model.npz")["hidden1.weight"].shape[0] == 3
    for model in (record, "model.npz"):
        found = optplay("predict", model, "new.csv", "--json").json
        assert found["classes"] == ["herb", "shrub"]
        assert [row[0] for row in found["probabilities"]] == approx(herb)


def exported(record, to):
    assert optplay("export", record, "--to", to, "--out", f"{record}.{to}").status == 0
    return Path(f"{record}.{to}").read_text(encoding="utf-8")


def test_the_run_exports():
    first = next(csv.DictReader(exported("run", "csv").splitlines()))
    assert (first["run"], first["step"], first["loss"]) == ("plain", "0", "0.7610795469422159")
    assert "BatchNorm1d" in exported("run", "torch")
    Path("again.toml").write_text(exported("run", "scenario"), encoding="utf-8")
    assert_is_the_race(optplay("run", "again.toml", "--json").json)


def test_the_search_exports():
    board = csv.DictReader(exported("search", "csv").splitlines())
    assert [int(row["id"]) for row in board] == LEADERBOARD
    assert "0.16765124752497262" in exported("search", "torch")
    Path("again.toml").write_text(exported("search", "scenario"), encoding="utf-8")
    assert_is_the_search(optplay("search", "again.toml", "--json", "--workers", 1).json)
