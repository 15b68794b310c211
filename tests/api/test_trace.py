from mcrl.mdp import MDP, Outcome
from mcrl_grader.api import Env, Transition
from mcrl_grader.api.trace import verified

ENV = Env(MDP({s: ((Outcome(0.5, "B", 1), Outcome(0.5, None, 2)),) for s in "AB"}, {"A": 1}), 2)


def test_a_trace_tells_termination_from_truncation_and_from_leaving():
    on, end = (0, 1, "B", False), (0, 2, None, False)
    ended, cut, left = verified([("A", False, moves) for moves in ([on, end], [on, on], [on])], ENV)
    first = Transition("A", 0, 1, "B", False, False)
    assert ended.transitions == [first, Transition("B", 0, 2, "B", True, False)]
    assert cut.transitions == [first, Transition("B", 0, 1, "B", False, True)]
    assert left.transitions == [first]
    assert [each.finished for each in (ended, cut, left)] == [True, True, False]
