"""The causes of ordinary exceptions, from their message and the line that raised them."""

import re

from mcrl_grader.diagnosis.glossary import Finding
from mcrl_grader.diagnosis.outcomes import NOT_A_NUMBER, Raised

# The first pattern that matches "headline\nline n: code" gives the name and the text.
_CAUSES = (
    (
        r"^ResetNeeded",
        "step without an episode",
        "You call `env.step` when no episode is under way. Reset for each episode, and stop as "
        "soon as a step is terminated or truncated.",
    ),
    (
        r"^ValueError: .* is not an action",
        "not an action",
        "What you hand to `env.step` is not an action's number. Draw an index with the "
        "probabilities, and not one of the probabilities or values themselves.",
    ),
    (
        r"values to unpack.*\n.*\.step\(",
        "old Gym step",
        "`env.step` returns five values: the state, the reward, terminated, truncated and info.",
    ),
    (
        r"unhashable type: 'dict'|KeyError: \(.*, \{\}\)",
        "reset's pair taken for the state",
        "A value that holds a dict is used as a state. `env.reset` returns the state together "
        "with an info dict, so unpack the two.",
    ),
    (
        r"values to unpack|cannot unpack non-iterable",
        "wrong number of values unpacked",
        "The names on the left do not match the number of values on the right.",
    ),
    (
        r"unhashable type",
        "list used as a key",
        "A list or an array is used as a key of a dict or a member of a set. Use a tuple.",
    ),
    (
        r"'tuple' object (does not support item|has no attribute)",
        "tuple changed in place",
        "You try to change a tuple, which cannot be changed. Copy it into a list first.",
    ),
    (
        r"'NoneType' object|'NoneType' and|and 'NoneType'",
        "None used as a value",
        "A value is None. Methods such as `reverse`, `sort` and `append` return None, as do "
        "`get` without a default and a function without a `return`.",
    ),
    (
        r"^UnboundLocalError",
        "variable read before it is set",
        "A variable is read before anything has been assigned to it on this path.",
    ),
    (r"^NameError", "undefined name", "A name is used that is not defined or imported."),
    (
        r"^KeyError",
        "missing key",
        "A dict is read at a key that it does not hold. Either the entry has to be created before "
        "its first use, or the key is not of the kind that this dict has.",
    ),
    (
        r"^IndexError: only integers|indices must be integers",
        "wrong kind of index",
        "A list or an array is indexed by something that is no integer. States can be strings or "
        "tuples, so a table over states has to be a dict.",
    ),
    (
        r"^IndexError",
        "index out of range",
        "An index lies outside its list. Check the first and last values that it takes.",
    ),
    (
        r"(?i)probabilities (do not sum|are not non-negative|contain)",
        "probabilities do not add up to 1",
        "The probabilities handed to `choice` are not a distribution.",
    ),
    (
        r"a must be 1-dim|inhomogeneous|is not in env\.states|cannot start in",
        "state turned into an array",
        "What is used as a state is not one of the states. numpy turns tuples into rows and mixed "
        "values into strings, so draw an index and look the state up in the list.",
    ),
    (
        r"truth value of an array",
        "array used as a condition",
        "A whole array is used as a condition. Compare one entry, or use `any` or `all`.",
    ),
    (
        r"changed size during iteration",
        "dict changed in its own loop",
        "Entries are added to or removed from a dict while a loop runs over it.",
    ),
    (
        r"Cannot cast ufunc",
        "integer array",
        "An array of integers is given fractional values. Create it as an array of floats.",
    ),
    (
        r"'(list_)?reverse\w*' object|'(generator|zip|map|enumerate|dict_\w+)' (object|has no)",
        "iterator used as a list",
        "An iterator is indexed, reversed or measured. Turn it into a list first.",
    ),
    (
        r"object is not callable",
        "table called as a function",
        "Round brackets call something that is no function. A table is read with square ones.",
    ),
    (
        r"can't multiply sequence|can only concatenate|operand type.*'(list|tuple|dict)'"
        r"|not supported between.*'(list|tuple|dict)'",
        "sequence used as a number",
        "A whole list, tuple or dict is used where one number is needed. Pick the entry first.",
    ),
    (
        r"object is not (subscriptable|iterable)|has no len|invalid index to scalar",
        "number used as a sequence",
        "A single value is indexed or looped over as if it were a list or a table.",
    ),
    (
        r"positional argument|unexpected keyword",
        "wrong arguments",
        "A function is called with other arguments than its definition takes.",
    ),
    (
        r"^AttributeError",
        "no such attribute",
        "An object is asked for an attribute or method that its type does not have.",
    ),
    (r"^RecursionError", "endless recursion", "The function calls itself without an end."),
    (
        r"^ZeroDivisionError",
        "division by zero",
        "You divide by a number that is 0, such as a count or a total that is not yet raised.",
    ),
    (
        r"math domain error",
        "root or logarithm out of range",
        "A root of a negative number, or a logarithm of 0 or less, is taken.",
    ),
    (
        r"empty sequence|argument is empty|zero-size array",
        "empty sequence",
        "The largest or smallest of no values is asked for. Handle the empty case first.",
    ),
)


def cause_of(raised: Raised) -> Finding:
    if raised == NOT_A_NUMBER:
        return Finding(
            "",
            "Some results are NaN or infinite. numpy gives those, and no error, when it divides "
            "by 0, overflows or takes the mean of nothing.",
        )
    headline, _, place = raised.message.partition("\n")
    place = place.partition("\n")[0]
    seen = f"Your code raises {headline}" + (f" ({place})." if place else ".")
    for pattern, name, text in _CAUSES:
        if re.search(pattern, raised.message):
            return Finding(name, f"{text} {seen}")
    return Finding("", seen)
