"""Events as one message for people, in as much detail as the service has room for."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from dyetest.common.text import counted, printable

Event = dict[str, Any]

_TESTS = 15
_EVENTS_OF_A_TEST = 3
_FIGURES = {"observed": "observed", "expected_low": "expected from", "expected_high": "up to"}


def is_grave(event: Event) -> bool:
    return bool(event["action"] == "halt" or event["kind"] == "error")


def digest(events: list[Event], fits: Callable[[str], bool]) -> str:
    """By test, with what halted the build first. Examples are left out first, then events, and only then tests."""
    groups = _by_test(events)
    sizes = [(_TESTS, _EVENTS_OF_A_TEST, True), (_TESTS, _EVENTS_OF_A_TEST, False), (_TESTS, 1, False)]
    for tests, events_of_each, with_examples in sizes + [(tests, 0, False) for tests in range(_TESTS, 0, -1)]:
        lines = [line for group in groups[:tests] for line in _lines(group, events_of_each, with_examples)]
        lines += [f"And {counted(len(groups) - tests, 'more test')}."] if len(groups) > tests else []
        if fits(text := "\n".join(map(printable, lines))):
            break
    return text


def _by_test(events: list[Event]) -> list[list[Event]]:
    def cause(event: Event) -> tuple[str, str, str]:
        return event["check_name"], event["dataset"], event["cause"]

    # Ends are listed last, so the end of what has failed again since would read as the present state.
    last_failed = {cause(event): event["recorded_at"] for event in events if event["kind"] != "resolved"}
    groups: dict[tuple[str, str, bool], list[Event]] = defaultdict(list)
    for event in sorted(
        events, key=lambda one: (not is_grave(one), one["kind"] == "resolved", -abs(one["score"] or 0))
    ):
        is_end = event["kind"] == "resolved"
        if not (is_end and last_failed.get(cause(event), "") > event["recorded_at"]):
            groups[event["check_name"], event["dataset"], is_end].append(event)
    return list(groups.values())


def _lines(group: list[Event], most: int, with_examples: bool) -> list[str]:
    first = group[0]
    facts = [counted(len(group), "event"), first["action"] or "resolved", first["owner"] and f"owner {first['owner']}"]
    lines = [f"{' on '.join(filter(None, [first['check_name'], first['dataset']]))}: {', '.join(filter(None, facts))}"]
    for event in group[:most]:
        lines.append(f"- {_told(event)}")
        # The first example is the row that the event itself describes.
        is_described = event["group_value"] and (event["message"] or event["kind"] == "anomaly")
        lines += [f"  {example[:200]}" for example in event["examples"][bool(is_described) :] if with_examples]
    return lines + ([f"- and {len(group) - most:,} more"] if 0 < most < len(group) else [])


def _told(event: Event) -> str:
    is_count = event["metric"] == "failing rows" and event["count"] is not None
    words = event["message"] or (None if is_count else event["metric"] or event["kind"])
    parts = [event["cause"], event["period"], event["group_value"], words]
    figures = [f"{label} {event[name]:,.10g}" for name, label in _FIGURES.items() if event[name] is not None]
    if is_count:
        figures = [counted(event["count"], "failing row")]
    elif event["kind"] == "anomaly" and (event["count"] or 0) > 1:
        figures.append(f"one of {event['count']:,} anomalies")
    return ", ".join([*(part[:300] for part in dict.fromkeys(parts) if part), *figures]) + f" [{event['event_id']}]"
