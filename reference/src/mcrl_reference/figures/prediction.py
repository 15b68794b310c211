"""Exact values for the figures of `prediction`."""

from typing import Any

from mcrl.envs import blackjack, stick_on
from mcrl_reference.exact import state_values


def exact() -> dict[str, Any]:
    return {"stick_on_20": state_values(blackjack(), stick_on(20))}
