"""`optplay [SCENARIO or TABLE]`: open the playground."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optplay.core.errors import InputError, quoted, suggestion
from optplay.tui import options
from optplay.tui.commands.run import run_plainly

if TYPE_CHECKING:
    from optplay.scenarios.scenario import Scenario


@click.command(short_help="Open the playground. This is what plain `optplay` does.")
@click.argument("scenario", required=False, shell_complete=options.complete_scenario)
@options.setting_options
@options.json_option
@options.out_option
@options.ascii_option
@options.plugin_option
@options.workers_option
@click.pass_context
def play(
    ctx: click.Context,
    /,
    scenario: str | None,
    as_json: bool,
    out: Path | None,
    ascii: bool,
    workers: int | None,
    **given: Any,
) -> None:
    """Open the playground on SCENARIO: a scenario file, a built-in name, a record or a table.

    With no terminal, or with --json, it prints what `optplay run` would.
    """
    from optplay.tui.terminal.detect import can_run_app

    typed = options.typed_settings(given)
    if as_json or not can_run_app():
        run_plainly(_opening_scenario(ctx, scenario, typed), as_json, out, ascii)
        return
    from optplay.tui.app.launch import launch

    launch(lambda: _opening_scenario(ctx, scenario, typed), ascii=ascii, out=out, workers=workers)


def _opening_scenario(ctx: click.Context, name: str | None, typed: dict[str, str]) -> "Scenario":
    from optplay.scenarios.opening import with_a_problem

    try:
        return with_a_problem(options.scenario_from(name, typed))
    except InputError:
        group: Any = ctx.find_root().command
        hint = suggestion(name or "", group.commands)
        if name and name.isalpha() and hint.startswith("did") and not _exists(name):
            raise InputError(
                f"no command, scenario or file is called {quoted(name)}; {hint}"
            ) from None
        raise


def _exists(name: str) -> bool:
    from optplay.scenarios.reading import lesson_files

    return Path(name).exists() or name in lesson_files()


COMMANDS = [play]
