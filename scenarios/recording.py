"""A race that leaves a record, and the race that a record holds."""

from collections.abc import Callable
from pathlib import Path

from optplay.core.errors import InputError
from optplay.core.train.tuning import Tick
from optplay.scenarios.events import RaceEvent
from optplay.scenarios.lineup import changed_files, pinned, spelled_out
from optplay.scenarios.race import Race
from optplay.scenarios.record import RecordWriter
from optplay.scenarios.record_reader import RecordReader
from optplay.scenarios.results import Results
from optplay.scenarios.scenario import Scenario
from optplay.scenarios.weights import models_of, save_models


def new_record(scenario: Scenario, out: Path | None) -> RecordWriter:
    return RecordWriter.create("run", spelled_out(scenario), out)


def run_recorded(
    scenario: Scenario, record: RecordWriter, tick: Tick, watch: Callable[[Race], None]
) -> Results:
    """Play a scenario to its end. `tick` hears of the tuning, and `watch` of each stretch."""
    race = Race(scenario, tick)
    if any(entrant.tuning for entrant in race.entrants):
        record.rewrite_scenario(spelled_out(pinned(scenario, race.entrants)))
    for events in race.play():
        if race.done:  # before the log says so, so that a finished record always has its weights
            race.results.models = models_of(race)
            save_models(record.path, race.results.models)
        record.append(events)
        watch(race)
    return race.results


def record_race(race: Race, out: Path | None) -> Path:
    """A record of a race as far as it has been played."""
    with new_record(pinned(race.scenario, race.entrants), out) as record:
        save_models(record.path, models_of(race))
        record.append(race.results.as_events())
        return record.path


def recorded_results(reader: RecordReader, results: Results | None = None) -> Results:
    """What a record holds. Given the results of an earlier call, it adds what is new."""
    results = Results() if results is None else results
    try:
        results.apply(reader.new_events(RaceEvent))
    except (IndexError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{reader.path}: its log is damaged: the events do not fit together"
        ) from None
    return results


def resume_race(path: Path, tick: Tick, watch: Callable[[Race], None]) -> Results:
    """Finish an interrupted race. Training is deterministic, so it simply plays again."""
    with RecordWriter.reopen(path) as record:
        reader = RecordReader(path)
        if (results := recorded_results(reader)).done:
            return results
        if changed := changed_files(reader.scenario):
            raise InputError(f"{changed[0]} Start a new run instead.")
        return run_recorded(reader.scenario, record, tick, watch)
