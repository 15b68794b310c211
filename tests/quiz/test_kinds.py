"""Every built-in kind, from its printed papers. MCRL_QUIZ_VERSIONS sets how many of them."""

import os
import re
from collections import Counter
from fractions import Fraction
from statistics import mean

import pytest

import printed_quiz
from mcrl_grader.quiz.catalogued import Exercise
from mcrl_grader.quiz.drawing import LETTERS, draw_pool
from mcrl_grader.quiz.folder import PAPERS, make_quiz
from mcrl_grader.quiz.selection import all_kinds

VERSIONS = int(os.environ.get("MCRL_QUIZ_VERSIONS", 150))
KINDS = all_kinds()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Drawing the quiz also finds each bug that a kind names in the catalogue."""
    out = tmp_path_factory.mktemp("quiz")
    quiz = make_quiz(out, KINDS, title="Quiz", versions=VERSIONS, seed=2**100 + VERSIONS)
    papers = printed_quiz.read_papers((out / PAPERS).read_text(encoding="utf-8"))
    return quiz, papers, printed_quiz.read_key((out / "key.html").read_text(encoding="utf-8"))


@pytest.fixture(params=range(len(KINDS)), ids=[kind.name for kind in KINDS])
def place(request):
    return request.param


@pytest.fixture
def printed(made, place):
    """One kind's questions, each with the choice that the printed key names."""
    _, papers, key = made
    assert len(papers) == VERSIONS
    return [
        (paper[place], paper[place].choices[LETTERS.index(letters[place])])
        for paper, letters in zip(papers, key, strict=True)
    ]


def test_a_plain_computation_gives_the_key_and_no_other_choice(printed, place):
    solve = getattr(printed_quiz, KINDS[place].name)
    for question, keyed in printed:
        assert len(set(question.choices)) == 4
        assert solve(question) == keyed, question.words


def test_every_equation_in_the_worked_steps_is_true(made, place):
    def evaluated(formula):
        python = formula.translate(str.maketrans({"−": "-", "×": "*", "{": "", "}": "", "^": "**"}))
        return eval(re.sub(r"\d+(\.\d+)?", r"F('\g<0>')", python), {"F": Fraction})

    for question in made[0].pools[place].questions[:100]:
        working = " ".join(question.steps)
        equations = re.findall(r" ([−(\d][−+×/()^{}\d. ]*) = (−?[\d./]*\d)(?=[.,])", working)
        for formula, result in equations:
            assert evaluated(formula) == evaluated(result), working
        if re.fullmatch(printed_quiz.NUMBER, question.answer):
            assert equations[-1][1] == question.answer


def test_versions_take_the_same_work(made, printed, place):
    def shape(question):
        return len(printed_quiz.cells(question.html)), sum(map(len, question.episodes))

    assert len({shape(question) for question, _ in printed}) == 1
    assert len({len(question.steps) for question in made[0].pools[place].questions}) == 1


def test_guessing_by_the_look_of_the_choices_gains_nothing(made, place):
    """For each way to rank the choices, the key is as often first as second, third or last."""
    rankings = {"length": lambda text, _: len(text)}
    questions = made[0].pools[place].questions
    if re.fullmatch(printed_quiz.NUMBER, questions[0].answer):
        value = printed_quiz.value
        practised = {each.answer for each in draw_pool(KINDS[place], "practice", 8).questions}
        rankings |= {
            "familiarity": lambda text, _: text in practised,
            "value": lambda text, _: value(text),
            "magnitude": lambda text, _: abs(value(text)),
            "roundness": lambda text, _: value(text).denominator,
            "centrality": lambda text, texts: abs(value(text) - mean(map(value, texts))),
        }
    for name, measure in rankings.items():
        wins = Counter()
        for question in questions:
            texts = [choice.text for choice in question.choices]
            measures = [measure(text, texts) for text in texts]
            ranks = [r for r, each in enumerate(sorted(measures)) if each == measures[question.key]]
            wins.update(dict.fromkeys(ranks, 1 / len(ranks)))
        assert max(wins.values()) / VERSIONS < 0.25 + 0.02 + 5 / VERSIONS, (name, wins)


def test_the_keys_letter_is_uniform(made):
    letters = Counter(letter for letters in made[2] for letter in letters)
    expected = letters.total() / 4
    assert sum((letters[each] - expected) ** 2 / expected for each in LETTERS) < 16.3  # p = 0.001


def test_solutions_and_their_bugs_run_exactly():
    every_visit = Exercise("prediction", "every_visit_prediction")
    episodes = [[("X", 0, 1), ("X", 0, 0)], [("X", 0, 0)]]
    assert every_visit(episodes, 1) == {"X": Fraction(1, 3)}
    per_episode = every_visit.with_bug("averaged per episode")(episodes, 1)["X"]
    assert (per_episode, type(per_episode)) == (Fraction(1, 4), Fraction)
