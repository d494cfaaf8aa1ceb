"""junit.xml: one case for each fault, which fails when the first suite misses it. Doubt is an error."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dyetest.common.text import printable
from dyetest.harness.model.results import Results
from dyetest.harness.reports.text import alarms_text, coverage_text, damage_text, score_text

_ELEMENTS = {"missed": "failure", "timeout": "error", "unknown": "error", "inert": "skipped", "not_injected": "skipped"}


def junit_xml(results: Results) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=printable(f"dyetest {results.project}"))
    for fault in results.faults:
        case = SubElement(suite, "testcase", classname=printable(fault.input), name=printable(fault.name))
        by = f" by {fault.detector}" * bool(fault.detector) + f" at lag {fault.lag}" * (fault.lag is not None)
        message = printable(
            f"{fault.outcome}{by}: {fault.story}. {damage_text(fault)}" + f". {fault.doubt}" * bool(fault.doubt)
        )
        if fault.outcome in _ELEMENTS:
            SubElement(case, _ELEMENTS[fault.outcome], message=message)
        else:
            SubElement(case, "system-out").text = message
    for name in results.not_run:
        case = SubElement(suite, "testcase", classname="not run", name=printable(name))
        SubElement(case, "error", message="The run stopped before this had a verdict.")
    suite.set("tests", str(len(suite)))
    for first in list(results.suites)[:1]:
        unknown = sum(fault.outcome == "unknown" for fault in results.faults)
        score = f"Score {score_text(results.score)}, {alarms_text(results, first)}, {unknown} unknown."
        SubElement(suite, "system-out").text = f"{score} {coverage_text(results)}"
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False) + "\n"
