"""The mistakes, of arithmetic, of form or that raise, behind a function's results."""

from collections.abc import Callable, Sequence
from typing import Any

from mcrl_grader.diagnosis import shapes
from mcrl_grader.diagnosis.exceptions import cause_of
from mcrl_grader.diagnosis.glossary import Finding
from mcrl_grader.diagnosis.outcomes import Raised, numeric_entries
from mcrl_grader.diagnosis.search import Search

_NOTHING_LEARNED = Finding(
    "nothing learned",
    "Your table comes back empty or with its initial values, whatever the input. Either the "
    "update never runs, as under a test that is never true, or its result is not what you return.",
)


def _is_untouched(search: Search, values: dict[int, Any]) -> bool:
    """Whether every result is a blank table. A list stands for a table where one is wanted."""

    def is_blank_table(index: int, value: Any) -> bool:
        kinds = dict | list | tuple if isinstance(search.right(index), dict) else dict
        blanks = {0, search.examples[index].blank}
        return isinstance(value, kinds) and set(numeric_entries(value)) <= blanks

    return all(is_blank_table(index, value) for index, value in values.items())


def explain_outcomes(
    search: Search, outcomes: Sequence[Any], catalogue: Callable[[], Search] | None = None
) -> list[Finding]:
    """`outcomes` has one entry for each of the search's examples.

    A single bug of the `catalogue` is tried before several mistakes of the model.
    """
    raised = [cause_of(each) for each in outcomes if isinstance(each, Raised)][:1]
    values = {i: each for i, each in enumerate(outcomes) if not isinstance(each, Raised)}
    if not values:
        return raised
    if _is_untouched(search, values):
        return [_NOTHING_LEARNED]
    if catalogue and search.explain(outcomes, most=1) is None:
        bugs = catalogue()
        if made := bugs.explain(outcomes, most=1):
            return bugs.glossary.findings(made)
    if (made := search.explain(outcomes)) is not None:
        return search.glossary.findings(made)
    if raised and (made := search.explain(outcomes, but_for_exceptions=True)) is not None:
        # The few calls that got through may be too plain to confirm anything.
        return raised + (search.glossary.findings(made) if 2 * len(values) > len(outcomes) else [])
    got = {shapes.form_of(value) for value in values.values()}
    wanted = [shapes.form_of(search.right(index)) for index in values]
    if got & {*wanted}:
        return raised
    if got == {"None"}:
        return [shapes.NO_RESULT]
    for finding, repaired in shapes.repairs(outcomes, wanted[-1]):
        if (made := search.explain(repaired)) is not None:
            return [finding, *search.glossary.findings(made)]
    return [shapes.wrong_form(shapes.form_of(values[max(values)]), wanted[-1]), *raised]
