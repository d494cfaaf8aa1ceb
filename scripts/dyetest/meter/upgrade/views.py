"""An upgrade, as the terminal shows it."""

import shlex
from decimal import Decimal
from pathlib import Path, PurePosixPath

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.meter.originals import RECORD
from dyetest.meter.upgrade.figures import Change, Figures
from dyetest.meter.upgrade.plan import Edit
from dyetest.meter.upgrade.upgrading import CHANGED_FIGURES, Upgrade

_MOST_DIFF_LINES, _MOST_FIGURES, _MOST_REASONS = 80, 20, 10
_OUTCOMES = {
    "kept": "stays as you have it",
    "merged": "your edits are merged into the new version",
    "replaced": "you changed only comments or spacing, which the new version has no place for",
    "conflict": "your edit can't be merged",
}
_SINCE_FIRST_RELEASE = (
    "Use is spread over the days between two reads, so totals shift between months where reads have dates.",
    "A month without a read gets its share of the use, if the reads are at most `max_gap_months` apart.",
    "A mistyped read is held, and the use on either side of it is counted.",
    "Use across a change of tenant or region, and a subscriber's second service, are counted.",
    "`share_covered` is a share of meter-days, and the mean leaves out a newest month that is under half covered.",
)


def show_upgrade(result: Upgrade, folder: Path) -> None:
    screen = Screen()
    if result.status == "up to date":
        screen.line("The project is up to date, and nothing was changed.")
        return
    _show_files(screen, result)
    for edit in sorted(result.edits, key=lambda edit: edit.outcome == "conflict"):
        _show_edit(screen, edit)
    _show_trial(screen, result)
    _show_next_step(screen, result, folder)


def _show_files(screen: Screen, result: Upgrade) -> None:
    screen.heading("Files that you have not edited")
    counts = f"{len(result.updated)} updated or moved, {len(result.added)} added and {len(result.removed)} removed."
    screen.line(counts if result.status == "upgraded" else f"To be changed: {counts}", 2)
    paths = map(PurePosixPath, result.removed)
    if models := [path.stem for path in paths if path.parts[0] == "models" and path.suffix == ".sql"]:
        screen.line(f"Models that go: {listed(models, 20)}. dbt leaves their tables for you to drop.", 2)
    if result.left_out:
        screen.line(f"You deleted these files, so they stay out: {listed(result.left_out, 20)}.", 2)


def _show_edit(screen: Screen, edit: Edit) -> None:
    moved = f" (moves to {edit.new_path})" if edit.new_path not in (edit.path, None) else ""
    screen.heading(f"{edit.path}{moved}: {_OUTCOMES[edit.outcome]}")
    for note in edit.notes:
        screen.line(note, 2)
    lines = edit.diff[2:]
    for line in lines[:_MOST_DIFF_LINES]:
        screen.line("    " + line.expandtabs(4), style={"+": "green", "-": "red", "@": "dim"}.get(line[0], ""))
    if len(lines) > _MOST_DIFF_LINES:
        screen.line(f"The diff has {counted(len(lines) - _MOST_DIFF_LINES, 'more line')}.", 4)


def _show_trial(screen: Screen, result: Upgrade) -> None:
    trial = result.trial
    if trial.failure:
        screen.heading("The upgraded project does not build")
        screen.line(trial.failure, 2)
        if result.status == "stopped":
            return
    screen.heading("Published figures")
    if trial.figures:
        if any(edit.outcome == "conflict" for edit in result.edits):
            screen.line("The new figures are computed without the edits that can't be merged.", 2)
        _show_figures(screen, trial.figures, result.backup)
        if reasons := trial.figures.newly_quarantined:
            screen.heading(f"The next build puts {counted(sum(reasons.values()), 'more row')} in quarantine")
            for reason, rows in list(reasons.items())[:_MOST_REASONS]:
                screen.line(f"{counted(rows, 'row')}: {reason}", 2)
            if any("read_type" in str(reason) for reason in reasons):
                screen.line("Add your suppliers' words to the var `read_types` after the upgrade, before you build.", 2)
        return
    screen.line(f"The new figures could not be computed. {trial.obstacle or ''}".strip(), 2)
    if result.status == "stopped":
        return
    screen.line("To compare them yourself, keep a copy of rpt_region_month from before the next `dbt build`.", 2)
    if result.is_from_first_release:
        screen.line("These kinds of change are possible:", 2)
        for kind in _SINCE_FIRST_RELEASE:
            screen.line(f"- {kind}", 2)


def _show_figures(screen: Screen, figures: Figures, backup: Path | None) -> None:
    totals, means = ([one for one in figures.changes if one.figure == name] for name in ("total", "mean"))
    if not figures.changes:
        screen.line(f"The next build changes none of the {counted(figures.totals, 'monthly total')}, and no mean.", 2)
        return
    sentence = f"The next build changes {len(totals):,} of {counted(figures.totals, 'monthly total')}"
    screen.line(f"{sentence}, and {counted(len(means), 'regional mean')}.", 2)
    if figures.has_unbuilt_deliveries:
        screen.line("That includes the deliveries that were loaded or withdrawn since the last successful build.", 2)
    largest = sorted(totals + means, key=lambda one: -abs(Decimal(one.after or 0) - Decimal(one.before or 0)))[
        :_MOST_FIGURES
    ]
    if len(largest) < len(totals + means):
        screen.line(f"These are the {len(largest)} largest changes.", 2)
    if largest:
        rows = [_row(one) for one in figures.changes if one in largest]
        screen.line("")
        screen.table(["region", "month", "unit", "before", "after", "change"], rows, ["before", "after", "change"])
        screen.line("")
    for share in ("share_covered", "share_estimated"):
        if changed := [one for one in figures.changes if one.figure == share and None not in (one.before, one.after)]:
            screen.line(f"{share} changes for {counted(len(changed), 'total')}.", 2)
    screen.line(f"{backup / CHANGED_FIGURES if backup else '--json'} lists every change.", 2)


def _row(change: Change) -> list[object]:
    def shown(figure: Decimal | None) -> str:
        return "none" if figure is None else f"{figure:,f}"

    before, after = change.before, change.after
    step = f"{after / before - 1:+.1%}" if before and before > 0 and after is not None else ""
    return [change.region, change.month or "mean", change.unit, shown(before), shown(after), step]


def _show_next_step(screen: Screen, result: Upgrade, folder: Path) -> None:
    conflicts = [edit for edit in result.edits if edit.outcome == "conflict"]
    if result.status == "ready":
        screen.heading("This was a dry run, and nothing was changed. Run it without --dry-run to upgrade.")
    elif result.status == "stopped":
        screen.heading("The project was not upgraded, and nothing was changed.")
        if conflicts:
            screen.line(f"Your edits to {listed(edit.path for edit in conflicts)} can't be merged.", 2)
            screen.line("Add --force to take the new version and save a copy of yours. Then redo the edits.", 2)
        if result.trial.failure:
            screen.line("Fix the error above and run the upgrade again, or add --force and fix it afterwards.", 2)
        if result.trial.can_retry:
            screen.line("Run it again when the database can be opened, or add --force to do without the figures.", 2)
    else:
        screen.heading("The project is upgraded. Its tables stay as they are until the next build.")
        if result.backup and any(edit.outcome != "kept" for edit in result.edits):
            screen.line(f"Your versions of the edited files are saved in {result.backup}.", 2)
        steps = [
            f"Redo your edit in {edit.new_path or 'the new files'}, if you still need it. It is in "
            f"{result.backup}/{edit.path}{'.diff' * bool(edit.diff)}."
            for edit in conflicts
        ]
        steps += ["Fix the error above."] * bool(result.trial.failure)
        steps.append(f"Run `dbt build`{'' if folder.resolve() == Path.cwd() else f' in {shlex.quote(str(folder))}'}.")
        steps.append(f"Commit the changes, with {RECORD}, which the next upgrade needs.")
        screen.heading("Next")
        for number, step in enumerate(steps, 1):
            screen.line(f"{number}. {step}", 2)
