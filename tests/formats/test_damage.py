"""A damaged record is refused in one line, and left as it was."""

import json
import shutil
from pathlib import Path

import pytest
from command_line import optplay


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "records"))


def assert_refused(words, *command):
    log = Path(command[1], "log.jsonl")
    before = log.read_bytes()
    said = optplay(*command)
    assert (said.status, said.err.count("\n")) == (2, 1), said.err
    assert words in said.err
    assert log.read_bytes() == before


def put(record, event, place, value):
    """Change one value in the first event of a type."""
    log = Path(record, "log.jsonl")
    lines = [json.loads(line) for line in log.read_bytes().splitlines()]
    holder = next(line for line in lines if line.get("type") == event)
    *outer, key = (int(part) if part.isdigit() else part for part in place.split("/"))
    for part in outer:
        holder = holder[part]
    holder[key] = value
    log.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize(
    ("record", "event", "place", "value"),
    [
        ("run", "started", "runs", []),
        ("run", "started", "runs/0/steps", 10**400),
        ("run", "started", "runs/0/settings/lr", "fast"),
        ("run", "started", "runs/0/settings/dataset", {}),
        ("run", "started", "runs/0/data/split", [1]),
        ("run", "started", "runs/4/variables", ["x"]),
        ("run", "progress", "run", -1),
        ("run", "progress", "loss", [1]),
        ("run", "progress", "step/1", None),
        ("run", "progress", "val_step/0", 9),
        ("run", "progress", "position", [[1, 2]]),
        ("run", "ended", "step", 13),
        ("run", "judged", "run", 5),
        ("search", "begun", "data/split", []),
        ("search", "proposed", "entries/1/params/lr", 10**400),
        ("search", "scored", "id", 99),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_event_that_does_not_fit(record, event, place, value):
    put(record, event, place, value)
    for command in (["history", record], ["resume", record], ["export", record, "--to", "csv"]):
        assert_refused("damaged", *command)


def test_resuming_keeps_a_header_that_has_lost_its_newline():
    log = Path("run", "log.jsonl")
    log.write_bytes(log.read_bytes().split(b"\n")[0])
    assert_refused("line 1 is damaged", "resume", "run")


@pytest.mark.parametrize(
    ("old", "new", "command", "words"),
    [
        (
            '"../plants.csv"',
            '["../plants.csv"]',
            "export --to torch",
            "scenario.toml: file: must be text",
        ),
        ('file = "../plants.csv"', "dataset = {}", "history", "dataset: needs a name"),
        ('file = "../plants.csv"', "formula = { low = 1 }", "history", "formula: must be text"),
        (
            "[search.space]",
            "[search.space]\narrays = { low = 0, high = 1 }",
            "replay --check",
            "arrays: cannot",
        ),
        (
            "[search.space]",
            "space = 1\n[search.other]",
            "export --to scenario",
            "search.space: must be",
        ),
    ],
)
def test_a_scenario_with_a_value_of_the_wrong_kind(old, new, command, words):
    path = Path("search", "scenario.toml")
    path.write_text(path.read_text().replace(old, new))
    name, *options = command.split()
    assert_refused(words, name, "search", *options)
