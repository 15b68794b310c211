from mcrl_grader.api import Number, check


@check("total", points=8)
def test_total(student):
    """The total is the sum."""
    assert student.call(numbers=[1, 2, 4], returns=Number) == 7, "1 + 2 + 4 is 7."


@check("why", points=2)
def test_why(student):
    """The answer says why."""
    student.review("Full marks for associativity.")
