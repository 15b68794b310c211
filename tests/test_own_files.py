"""A command replaces only what it made."""

import msgspec
import pytest

from archives import zipped
from mcrl_grader.audit import report
from mcrl_grader.audit.findings import Findings
from mcrl_grader.commands.audit import audit
from mcrl_grader.commands.demo import demo
from mcrl_grader.commands.gradescope import gradescope
from mcrl_grader.errors import UserError


@pytest.mark.parametrize("content", [b"# My notes\n", b"[]", zipped({"exam.pdf": ""})])
@pytest.mark.parametrize(
    "command",
    [
        lambda path: audit(json=path),
        lambda path: audit(markdown=path),
        lambda path: gradescope("control", path),
        demo,
    ],
)
def test_an_unrelated_file_is_left_alone(tmp_path, command, content):
    path = tmp_path / "mine.zip"
    path.write_bytes(content)
    with pytest.raises(UserError, match=r"mine\.zip"):
        command(path)
    assert path.read_bytes() == content


def test_an_audit_knows_its_own_reports(tmp_path):
    findings, path = Findings("control", 1e-9, {}, shortfalls=["A bug lives."]), tmp_path / "a"
    path.write_bytes(msgspec.json.encode([findings]))
    assert report.is_json_report(path)
    path.write_text(report.as_markdown(findings) * 2)
    assert report.is_markdown_report(path)
    path.write_text(report.as_markdown(findings) + "\nMy conclusions.\n")
    assert not report.is_markdown_report(path)
