"""The likely cause of a difference, in a sentence, and the line of the model's file to look at."""

import re
from contextlib import suppress

from dyetest.common.errors import listed
from dyetest.common.sql import family
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.clock import READS_THE_TIME
from dyetest.harness.model.differences import LoadTrial, Mismatch
from dyetest.harness.model.reading import is_added_up, is_windowed, reads_the_time

_KEY = r"unique_key"
_FILTER = r"(?:is_incremental\(\).*?)(\b(?:where|and|having|qualify)\b|[<>])|is_incremental|lookback"
_WINDOW = r"\bover\s*\("
_ABOUT_THE_KEY = re.compile(r"duplicate|unique|more than once|a second time|multiple", re.I)
_PROMISES = {
    "late": "The filter does not reach back as far as `late_days` in dyetest.yml promises.",
    "updates": "A row that changes is not taken in as changed, though dyetest.yml promises `updates`.",
    "deletes": "A row that is deleted stays, though dyetest.yml promises `deletes`.",
}


def cause_of(baseline: Baseline, trial: LoadTrial) -> tuple[str, int | None]:
    model, text = baseline.project.nodes[trial.model], ""
    with suppress(OSError):
        text = (baseline.code_dir / model.file).read_text(encoding="utf-8", errors="replace")
    # Comments become blanks, so that every line keeps its number.
    code = re.sub(r"\{#.*?#\}|/\*.*?\*/|--[^\n]*", lambda found: re.sub(r".", " ", found[0]), text, flags=re.S)
    cause, *places = _diagnosis(baseline, model, trial, code)
    found = next(filter(None, (re.search(place, code, re.I | re.S) for place in [*places, _FILTER, _KEY])), None)
    return cause, found and code.count("\n", 0, found.start(found.lastindex or 0)) + 1


def _diagnosis(baseline: Baseline, model: Node, trial: LoadTrial, code: str) -> tuple[str, ...]:
    """The sentence, and patterns for its line."""
    if trial.crashed:
        if _ABOUT_THE_KEY.search(trial.seen.runs[model.id].message):
            return "Several new rows match one row of the table, so the key is too coarse.", _KEY
        return ("Its incremental run raises an error, which a full refresh does not.",)
    if trial.kind in _PROMISES:
        return (_PROMISES[trial.kind],)
    if trial.mismatch:
        return _of_mismatch(baseline, model, trial, trial.mismatch, code)
    if trial.is_compared:
        return ("The loads leave rows that a full refresh does not.",)
    return "It keeps several rows for one key, and a model or test below it expects one.", _KEY


def _of_mismatch(baseline: Baseline, model: Node, trial: LoadTrial, found: Mismatch, code: str) -> tuple[str, ...]:
    assert model.increment
    types = {name.lower(): family(own) for name, own in baseline.contents[model.id].columns.items()}
    declared, columns = model.increment.unique_key, listed(found.columns, 3)
    by_day = any(types.get(name.lower()) in ("date", "timestamp") for name in declared or found.key)
    totals = [name for name in found.columns if is_added_up(baseline, model.id, name)]
    if found.only_repeats and found.key_has_nulls:
        return "The key can be NULL, and a row with a NULL key matches none, so it is added again.", _KEY
    if found.only_repeats:
        why = "the strategy does not use the `unique_key`" if declared else "there is no `unique_key` to replace it by"
        return (f"A row on the boundary is read twice, and {why}.",)
    if found.key_repeats and found.rows_lost:
        if all(types.get(name.lower()) in ("date", "timestamp") for name in declared):
            return ("The filter reads a part of a day or period, which then replaces the whole of it.",)
        return f"The key is too coarse: several rows share one {listed(declared)}, and replace each other.", _KEY
    if windowed := [name for name in found.columns if is_windowed(baseline, model.id, name)]:
        named = rf"({_WINDOW})(?:(?!{_WINDOW}).)*?\bas\s+\W?{re.escape(windowed[0])}\b"
        cause = f"A window sees only the rows of the batch, so it works out {listed(windowed, 3)} without the others."
        return cause, named, _WINDOW
    if found.blanked and not (found.keys_lost or found.keys_gained):
        cause = (
            f"An incremental run gives NULL for {listed(found.blanked, 3)}: an earlier or a joined row was not there."
        )
        return cause, rf"is_incremental\(\).*(\bas\s+\W?{re.escape(found.blanked[0])}\b)"
    if totals and by_day:
        what = "is added beside" if found.keys_gained else "replaces"
        return (f"A part of a day or period is added up by itself, and {what} the total of the whole.",)
    if totals:
        return (f"The filter leaves out rows that {listed(totals, 3)} should add up.",)
    if found.columns and all(reads_the_time(baseline, model.id, name) for name in found.columns):
        return (f"The value of {columns} depends on the day of the run, and old rows are not computed again.",)
    if found.columns and not (found.keys_lost or found.keys_gained):
        return (f"Rows that are already loaded do not get the {columns} that later rows or tables give them.",)
    if not found.keys_lost:
        return "Rows stay that a full refresh no longer has, since no new row has their key.", _KEY
    condition = "".join(re.findall(r"is_incremental\(\)(.*?)\{%-?\s*e(?:ndif|lse)", code, re.S))
    if trial.kind in ("pause", "several") and (READS_THE_TIME.search(condition) or model.has_jinja_clock):
        return ("The filter counts back from today, and not from the newest loaded row, so a pause loses rows.",)
    if trial.kind == "mid_day" and re.search(r"date|day", condition, re.I):
        return ("The filter skips the rest of a day that is partly loaded.",)
    return ("The filter skips new rows: their value in its column lies behind what is already loaded.",)
