"""The examples, built from the authoring guide's own commands with the installed wheel."""

import ast
import re

from installed import ROOT, shell

DOCUMENTED = {"mcrl_grader.api", "mcrl.public", "mcrl.envs", "mcrl.mdp"}


def test_the_examples_use_no_private_name():
    for path in ROOT.glob("examples/*/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("mcrl"):
                assert node.module in DOCUMENTED
                assert not any(alias.name.startswith("_") for alias in node.names)
            elif isinstance(node, ast.Import):
                assert not any(alias.name.startswith("mcrl") for alias in node.names)
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                assert ast.unparse(node.value) == "self"


def test_the_examples_are_released_and_pass_the_short_audit(prefix, tmp_path):
    guide = (ROOT / "docs" / "authoring.md").read_text().partition("## More kinds")[2]
    (commands,) = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)
    (tmp_path / "course.toml").write_text('[variants]\nkey = "spring"\n')
    printed = shell(prefix, tmp_path, f"MCRL='{ROOT}'\n{commands}")
    # Right work is the solution and right_1.py, which draws in another order.
    for exercise in ("td_zero", "sarsa", "q_learning", "ThompsonAgent"):
        assert re.search(rf"^{exercise} .* 2/2$", printed, re.MULTILINE)
    assert re.search(r"Draws for arm 0 .* 2,000 +0\.071$", printed, re.MULTILINE)

    handout = tmp_path / "handout"
    assert (handout / "thompson.py").read_text().count("raise NotImplementedError") == 7
    assert "class GaussianBandit" in (handout / "bandits.py").read_text()
    (handout / "bandits.py").write_text("raise SystemExit('The checks have their own copy.')")
    shell(prefix, handout, "cp ../authored/thompson/right_1.py thompson.py; mcrl check thompson.py")
    slip = r"sed 's/precision\*\*-0.5/1 \/ precision/' ../authored/thompson/source.py > thompson.py"
    printed = shell(prefix, handout, f"{slip}; mcrl variant ann; ! mcrl check thompson.py")
    assert "noise_variance = 19" in printed
    assert "your posterior is its variance" in " ".join(printed.split())
