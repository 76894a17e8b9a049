import json
from html.parser import HTMLParser

import pytest

from tests.support import described
from tests.support.described import GPUS

NAME = "<img src=x onerror='a'> \"&\" \\"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def reports(atomburn, *workloads):
    html, ocp = atomburn.folder / "report.html", atomburn.folder / "report.jsonl"
    config = described.config(atomburn, *workloads)
    run = atomburn.run(config, "--html", html, "--ocp", ocp, "--state-dir", atomburn.state)
    return run, Page(html.read_text()), [json.loads(line) for line in ocp.read_text().splitlines()]


def test_names_and_messages_stay_text_in_every_format(atomburn):
    drill = described.workload(NAME, inject={"fault": "lost"})
    run, page, ocp = reports(atomburn, drill, described.workload("b", GPUS[1:2], {"does": "crash"}))
    [evidence] = run.report["evidence"]
    assert evidence["workload"] == NAME
    assert evidence["versions"] == {"driver": "1.2"}
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    text = atomburn.on_state("report").stdout
    for shown in (NAME, "<script>word 0</script>", "<b>crash</b>", "serial gpu0, firmware 3.4"):
        assert shown in page.text and shown in text
    steps = [line["testStepArtifact"] for line in ocp if "testStepArtifact" in line]
    [diagnosis] = [step for step in steps if "diagnosis" in step]
    assert (diagnosis["testStepId"], diagnosis["diagnosis"]["hardwareInfoId"]) == (NAME, GPUS[0])


@pytest.mark.parametrize(
    ("options", "verdict", "end"),
    [
        ({}, "pass", {"status": "COMPLETE", "result": "PASS"}),
        ({"inject": {"fault": "lost"}}, "fail", {"status": "COMPLETE", "result": "FAIL"}),
        (
            {"matrix": {"does": "throw"}},
            "incomplete",
            {"status": "ERROR", "result": "NOT_APPLICABLE"},
        ),
    ],
)
def test_every_format_gives_the_same_verdict(atomburn, options, verdict, end):
    run, page, ocp = reports(atomburn, described.workload(**options))
    assert run.report["verdict"] == verdict
    assert f"atomburn: {verdict} on" in page.text
    assert ("95% confidence" in page.text) == (verdict == "pass")
    assert ocp[-1]["testRunArtifact"]["testRunEnd"] == end
    assert [line["sequenceNumber"] for line in ocp] == list(range(len(ocp)))
    assert f"verdict: {verdict}" in atomburn.on_state("status").stdout
