"""Adding to a YAML file by inserting text, so that every other byte stays as it was."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from dyetest.common.errors import ConfigError

Step = str | dict[str, str]
"""A mapping's key, or {"name": …} for the item of a list that has that name."""


_FastLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_list(self, data: Any) -> Any:
        is_short = all(not isinstance(item, dict) for item in data) and len(str(data)) < 80
        return self.represent_sequence(
            "tag:yaml.org,2002:seq", data, flow_style=(is_short and not isinstance(data, Tests)) or None
        )

    def represent_dict(self, data: Any) -> Any:
        return self.represent_mapping(
            "tag:yaml.org,2002:map",
            data,
            flow_style=isinstance(data, InOneLine) or data == {"severity": "warn"} or None,
        )

    def represent_str(self, data: str) -> Any:
        if isinstance(data, Lines):
            return self.represent_scalar("tag:yaml.org,2002:str", str(data), style="|")
        # SQL is full of single quotes, which YAML would double.
        analysis = self.analyze_scalar(data)
        if "'" in data and not (analysis.allow_flow_plain if self.default_flow_style else analysis.allow_block_plain):
            return self.represent_scalar("tag:yaml.org,2002:str", data, style='"')
        return super().represent_str(data)

    def ignore_aliases(self, data: Any) -> bool:
        return True


class Tests(list[Any]):
    """A list that is always written one item a line."""


class InOneLine(dict[str, Any]):
    """A row of a fixture."""


class Lines(str):
    """Text that is written as a block."""


_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(str, _Dumper.represent_str)
_Dumper.add_multi_representer(list, _Dumper.represent_list)
_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(dict, _Dumper.represent_dict)
_Dumper.add_representer(str, _Dumper.represent_str)


def _as_yaml(data: Any, flow: bool = False) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000, default_flow_style=flow)


def add_test(text: str, path: list[Step], test: Any, usual_key: str = "data_tests") -> str:
    """Appends a test to the entry at `path`, and makes what is not there yet. With no path, it is a unit test."""
    edited = _with_test(text, path, test, usual_key)
    yaml.compose(edited, Loader=_FastLoader)  # Raises for a layout that the edit broke.
    return edited


def _with_test(text: str, path: list[Step], test: Any, usual_key: str) -> str:
    node, shared = _compose(text)
    names = ["data_tests", "tests"] if path else ["unit_tests"]
    key = "data_tests" if "data_tests:" in text else "tests" if " tests:" in text else usual_key
    key = key if path else names[0]
    if node is None:
        return _append_block(text, len(text), 0, _as_yaml(_nested(path, key, test)))
    for depth, step in enumerate([*path, None]):
        if id(node) in shared or not isinstance(
            node, yaml.SequenceNode if isinstance(step, dict) else yaml.MappingNode
        ):
            raise ConfigError(f"line {node.start_mark.line + 1} uses a YAML alias, an anchor or unusual syntax")
        if isinstance(step, dict):
            child = next((item for item in node.value if _name_of(item).lower() == step["name"].lower()), None)
            if child is None:
                return _append(text, node, _nested(path[depth:], key, test))
        else:
            keys = [step] if step else names
            found, child = next((pair for pair in node.value if pair[0].value in keys), (None, None))
            rest = _nested(path[depth + 1 :], key, test) if step else Tests([test])
            if found is None or child is None:
                if any(pair[0].value == "<<" for pair in node.value):
                    raise ConfigError(f"line {node.start_mark.line + 1} takes keys from an anchor")
                return _append(text, node, {step or key: rest})
            if isinstance(child, yaml.ScalarNode) and not child.value and not node.flow_style:
                return _append_block(text, found.end_mark.index, found.start_mark.column + 2, _as_yaml(rest))
        node = child
    if id(node) in shared or not isinstance(node, yaml.SequenceNode):
        raise ConfigError(f"line {node.start_mark.line + 1} uses a YAML alias, an anchor or unusual syntax")
    return _append(text, node, Tests([test]))


def _nested(path: list[Step], key: str, test: Any) -> Any:
    if not path:
        return {key: Tests([test])}
    rest = _nested(path[1:], key, test)
    return Tests([path[0] | rest]) if isinstance(path[0], dict) else {path[0]: rest}


def _append(text: str, node: Any, addition: Any) -> str:
    """Adds the items of a list to a list, or the keys of a mapping to a mapping."""
    scanned: Iterable[Any] = yaml.scan(text)
    tokens = [token for token in scanned if node.start_mark.index <= token.start_mark.index < node.end_mark.index]
    written = [token for token in tokens if token.end_mark.index > token.start_mark.index]
    if node.flow_style:
        last = written[-2]
        comma = "" if last is written[0] else " " if isinstance(last, yaml.FlowEntryToken) else ", "
        inner = _as_yaml(addition, flow=True).strip()[1:-1]
        return text[: last.end_mark.index] + comma + inner + text[last.end_mark.index :]
    first: Any = (
        node.value[0][0]
        if isinstance(node, yaml.MappingNode)
        else next(t for t in tokens if isinstance(t, yaml.BlockEntryToken))
    )
    # A block scalar's token runs on over the empty lines after it.
    end = len(text[: written[-1].end_mark.index].rstrip())
    return _append_block(text, end, first.start_mark.column, _as_yaml(addition))


def _append_block(text: str, after: int, indent: int, block: str) -> str:
    """Inserts lines below the line that holds the position `after`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    cut = text.find("\n", after) + 1 or len(text)
    head = text[:cut] + (newline if text[:cut] and not text[:cut].endswith("\n") else "")
    return head + textwrap.indent(block, " " * indent).replace("\n", newline) + text[cut:]


def _compose(text: str) -> tuple[Any, set[int]]:
    """The document, and its nodes that stand in several places, where an edit would reach them all."""
    root = yaml.compose(text, Loader=yaml.SafeLoader)
    if isinstance(root, yaml.ScalarNode) and not root.value:
        return None, set()
    uses: Counter[int] = Counter()
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        uses[id(node)] += 1
        pending += _children(node) if uses[id(node)] == 1 else []
    return root, {node for node, times in uses.items() if times > 1}


def _children(node: Any) -> Iterator[Any]:
    if isinstance(node, yaml.SequenceNode):
        yield from node.value
    elif isinstance(node, yaml.MappingNode):
        yield from (value for _, value in node.value)


def _name_of(item: Any) -> str:
    pairs = item.value if isinstance(item, yaml.MappingNode) else []
    return next((str(value.value) for key, value in pairs if key.value == "name"), "")
