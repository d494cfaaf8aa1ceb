"""junit.xml: one case for each fault or mutant, and one for each failure of a gate.

With a gate set, only the gates fail it, since a check that old gaps keep red tells nobody anything."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dyetest.common.text import printable
from dyetest.harness.model.results import Results
from dyetest.harness.model.verdicts import ChangeResult
from dyetest.harness.reports.incremental import finding_text
from dyetest.harness.reports.text import coverage_text, damage_text, suite_text

_ELEMENTS = {"missed": "failure", "timeout": "error", "unknown": "error", "inert": "skipped", "not_injected": "skipped"}


def junit_xml(results: Results) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=printable(f"dyetest {results.project}"))
    for number, line in enumerate(results.failed_gates, 1):
        case = SubElement(suite, "testcase", classname="gates", name=f"failure {number}")
        SubElement(case, "failure", message=printable(line))
    places = [*((one.input, one) for one in results.faults), *((one.model, one) for one in results.mutants or [])]
    for place, fault in places:
        case = SubElement(suite, "testcase", classname=printable(place), name=printable(fault.name))
        if fault.waived or fault.outcome in _ELEMENTS:
            element = "skipped" if fault.waived or results.gates else _ELEMENTS[fault.outcome]
            SubElement(case, element, message=_message(fault))
        else:
            SubElement(case, "system-out").text = _message(fault)
    for found in results.incremental or []:
        case = SubElement(suite, "testcase", classname="incremental", name=printable(found.model))
        if found.outcome == "same":
            SubElement(case, "system-out").text = printable(finding_text(found))
        else:
            element = "skipped" if found.waived or results.gates else _ELEMENTS.get(found.outcome, "failure")
            SubElement(case, element, message=printable(finding_text(found)))
    is_excused = results.gates and results.stopped != "interrupted"
    for name in results.not_run:
        case = SubElement(suite, "testcase", classname="not run", name=printable(name))
        SubElement(case, "skipped" if is_excused else "error", message="The run stopped before this had a verdict.")
    suite.set("tests", str(len(suite)))
    for first in list(results.suites)[:1]:
        unknown = sum(fault.outcome == "unknown" for fault in results.tried)
        score = f"Score {suite_text(results, first)}, {unknown} unknown."
        SubElement(suite, "system-out").text = f"{score} {coverage_text(results)}"
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False) + "\n"


def _message(fault: ChangeResult) -> str:
    by = f" by {fault.detector}" * bool(fault.detector) + f" at lag {fault.lag}" * (fault.lag is not None)
    parts = [f"{fault.outcome}{by}: {fault.story}", damage_text(fault), fault.doubt]
    return printable(". ".join(filter(None, [*parts, fault.waived and f"Waived: {fault.waived}"])))
