"""report.html: one file that works offline. The page builds itself from the results, and only ever as text."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from dyetest.harness.model.results import Results

_SCRIPTS = ("elements.js", "overview.js", "graph.js", "fault.js", "grid.js", "faults.js", "audit.js", "start.js")
_NOT_SHOWN = {"faults": {"__all__": {"row_counts"}}, "thresholds": True}


def report_page(results: Results) -> str:
    page, style = _part("page.html"), _part("style.css")
    script = '"use strict";\n' + "\n".join(map(_part, _SCRIPTS))
    policy = f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    # No "<" is left that could end the script element.
    data = results.model_dump_json(exclude=_NOT_SHOWN).replace("<", "\\u003c")  # type: ignore[arg-type]
    for name, content in (("policy", policy), ("style", style), ("script", script), ("data", data)):
        page = page.replace(f"%{name}%", content, 1)
    return page


def _part(name: str) -> str:
    return files("dyetest.harness.reports").joinpath("page", name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
