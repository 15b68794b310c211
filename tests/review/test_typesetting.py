import re

import pytest

from mcrl_grader.course.rubric import Rubric
from mcrl_grader.review.typesetting import markdown, typeset


@pytest.mark.parametrize("text", [r"$\frac{a}{b}$", r"$$\sum_t x$$", r"\(x<y\)", r"\[\rho^2\]"])
def test_maths_is_typeset(text):
    assert re.fullmatch("So <math.*</math>.", typeset(f"So {text}."))


@pytest.mark.parametrize(
    "text",
    [
        "It pays $5 or $6, and a*b*c.",
        r"$\frac{a}$ $x^$",
        r"$\newcommand{\a}{\a\a}\a$",
        r"$\def\a{\a\a}\a$",
        r"$\phantom{unseen}$",
        "$50% of it$",
        "$" + "{" * 400 + "x" + "}" * 400 + "^$",
        r"\(" * 5000,
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_typeset_is_shown_as_typed(text):
    assert typeset(text) == text


@pytest.mark.parametrize(
    "tex",
    [
        r"\text{<script>&lt;b&gt;}",
        r"\href{javascript:x}{a}",
        r"\style{position:fixed}{a}",
        r"\color{white}a\hspace{-999em}\rule{999em}{999em}",
        r'\mathop{a"onclick="x}',
    ],
)
def test_tex_brings_in_no_markup(tex):
    for html in (typeset(f"${tex}$"), markdown(f"${tex}$ <b> ![a](b)")):
        tags = set(re.findall("</?([^>]*)>", html))
        allowed = r'p|code|span( class="math inline")?|m[a-z]+( mathvariant="normal")?'
        assert all(re.fullmatch(allowed, tag) for tag in tags), html


def test_a_rubric_reads_back():
    rubric = Rubric.checked("Be kind.\n- Really.", {"One": 2 / 3, "Two": 1 / 3, "Slip": -0.25})
    assert Rubric.read(rubric.text) == rubric
    assert Rubric.read("Half: this. Half: that.") == ("Half: this. Half: that.", {})
    with pytest.raises(ValueError, match="add up to 1"):
        Rubric.checked("", {"One": 1, "Two": 1})
