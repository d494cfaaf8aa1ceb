"""The terminal, on which a project's names and values are never markup or control codes."""

import io
import shutil
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from dyetest.common.text import printable

_STYLES = {
    "caught": "green",
    "warned": "yellow",
    "missed": "bold red",
    "crashed": "magenta",
    "timeout": "magenta",
    "unknown": "magenta",
}


class Screen:
    def __init__(self, stderr: bool = False) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A console that lacks a character shows its code.
        self._console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
        if not self._console.is_terminal:
            # A log has no edge, and a name that is broken over two lines can't be searched for.
            self._console.width = shutil.get_terminal_size((200, 0)).columns

    def heading(self, text: str) -> None:
        self._console.print()
        self._console.print(printable(text), style="bold")

    def line(self, text: str, indent: int = 0, style: str = "") -> None:
        if self._console.is_terminal and indent:
            self._console.print(Padding.indent(Text(printable(text), style), indent))
        else:
            self._console.print(" " * indent + printable(text), style=style, soft_wrap=True)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str] = ()) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in header:
            table.add_column(Text(printable(name)), justify="right" if name in right else "left", overflow="fold")
        for row in rows:
            cells = ["" if cell is None else printable(str(cell)) for cell in row]
            table.add_row(
                *(
                    Text(cell, _STYLES.get(cell, "") if name == "outcome" else "")
                    for name, cell in zip(header, cells, strict=True)
                )
            )
        self._console.print(table)
