"""The Play tab's keys. Those shown in the key bar come in order of need, as not all may fit."""

from textual.binding import Binding, BindingType


def _quiet(key: str, action: str, description: str) -> Binding:
    return Binding(key, action, description, show=False)


PLAY_BINDINGS: list[BindingType] = [
    Binding("space", "play_or_pause", "play", tooltip="Play or pause"),
    Binding("v", "view(1)", "view", tooltip="Next view: map, layers, step, ..."),
    Binding("n", "select(1)", "next run", tooltip="Select the next run"),
    Binding("a", "add", "add run", tooltip="Add a run with another optimizer"),
    Binding("f", "fork", "fork", tooltip="Fork the run here, then edit its future"),
    Binding("F", "fair_race", "fair race", tooltip="Fair race: equal tuning, five seeds"),
    Binding("g", "search", "search", tooltip="Search around this setup"),
    Binding("s", "save", "save", tooltip="Save as a scenario"),
    Binding("z", "zoom", "zoom", tooltip="Enlarge the view or the focused pane"),
    _quiet("V", "view(-1)", "Previous view"),
    _quiet("N", "select(-1)", "Select the previous run"),
    _quiet("full_stop", "step(1)", "One step on"),
    _quiet("comma", "step(-1)", "One step back"),
    _quiet("greater_than_sign", "scrub(1)", "Skip on"),
    _quiet("less_than_sign", "scrub(-1)", "Rewind; an edit there makes a fork"),
    _quiet("right_square_bracket", "speed(True)", "Faster"),
    _quiet("left_square_bracket", "speed(False)", "Slower"),
    _quiet("r", "restart", "Reset: play again from step 0"),
    _quiet("e", "to_end", "Skip to the end"),
    _quiet("c", "copy", "Copy the run"),
    _quiet("d", "remove", "Remove the run"),
    _quiet("R", "rename", "Rename the run"),
    _quiet("x", "fix", "Add a run with the finding's fix"),
    _quiet("t", "retune", "Tune the run's lr again"),
    _quiet("u", "undo", "Undo the last edit"),
    _quiet("o", "open_table", "Open a table, or choose its columns"),
    _quiet("l", "curves('log')", "Log or linear loss"),
    _quiet("m", "curves('smoothing')", "Smoothing"),
    _quiet("X", "curves('axis')", "Axis: steps, epochs or seconds"),
    _quiet("b", "curves('curves')", "Training, validation or both"),
]
