"""report.html: one file that works offline. The page builds itself from the results, and only ever as text."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from pydantic_core import to_json

from dyetest.harness.model.results import Results
from dyetest.harness.reports.page.wording import wording

_SCRIPTS = "elements address scores findings rows graph fault grid faults audit start"
_NOT_SHOWN = {
    "faults": {"__all__": {"row_counts", "sql", "story", "effect"}},
    **dict.fromkeys(["findings", "tests", "thresholds", "by_input", "by_column", "by_dimension"], True),
}


def report_page(results: Results) -> str:
    view = "mutants" if results.mutants is not None else "incremental" if results.incremental is not None else None
    page, style = (
        _part("page.html").replace("%body%", _part("plain.html" if view else "faults.html")),
        _part("style.css"),
    )
    scripts = f"elements rows {view}" if view else _SCRIPTS
    script = '"use strict";\n' + "\n".join(_part(f"{name}.js") for name in scripts.split())
    policy = f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    shown = results.model_dump(exclude=_NOT_SHOWN)  # type: ignore[arg-type]
    # No "<" is left that could end the script element.
    data = to_json({"results": shown, "wording": wording(results)}, inf_nan_mode="null").decode()
    parts = {"policy": policy, "style": style, "script": script, "data": data.replace("<", "\\u003c")}
    for name, content in parts.items():
        page = page.replace(f"%{name}%", content, 1)
    return page


def _part(name: str) -> str:
    return files("dyetest.harness.reports.page").joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
