"""Every mutant must lose marks at every seed, or be explained."""

import hashlib
from dataclasses import dataclass, field

from mcrl_grader.audit.bench import Grading
from mcrl_grader.audit.context import Audit, accepted, loses_marks
from mcrl_grader.audit.mutation import Mutant, mutants_of
from mcrl_grader.audit.survivors import FILE, Survivor, blank_entry, describe, read_survivors

SHORT_SAMPLE = 24


@dataclass
class _Fate:
    mutant: Mutant
    lived: list[int] = field(default_factory=list)  # the seeds at which it kept its marks
    died: list[int] = field(default_factory=list)
    stopped: bool = False
    referred: bool = False
    fault: str = ""


def audit_mutants(audit: Audit) -> None:
    explained = read_survivors(audit.assignment)
    mutants = mutants_of(audit.source)
    known, rows = {mutant.identity for mutant in mutants}, audit.findings.exercises
    for identity, entry in explained.items():
        name = identity.exercise
        if name in rows or name not in audit.source.exercises:
            flaw = entry.flaw(rows[name].tests) if identity in known else "it matches no mutant"
            if flaw:
                audit.fall_short(name, f"{FILE} has {describe(identity)}, but {flaw}")

    marked = set(rows) - audit.written
    mutants = [mutant for mutant in mutants if mutant.identity.exercise in marked]
    if audit.plan.short:
        mutants = sorted(mutants, key=_lot)[:SHORT_SAMPLE]
    fates = [_Fate(mutant) for mutant in mutants]
    for seed in audit.plan.seeds:
        _try(audit, [fate for fate in fates if not (fate.stopped or fate.fault)], seed)
    for fate in fates:
        _judge(audit, fate, explained.get(fate.mutant.identity))
    for name, row in rows.items():
        if row.mutants_unexplained:
            audit.fall_short(name, f"unexplained mutants: {row.mutants_unexplained}")


def _lot(mutant: Mutant) -> bytes:
    """A place in a fixed shuffle, which the other mutants do not affect."""
    return hashlib.sha256(repr(tuple(mutant.identity)).encode()).digest()


def _try(audit: Audit, fates: list[_Fate], seed: int) -> None:
    gradings = [
        Grading(
            fate.mutant.applied_to(audit.source),
            fate.mutant.exercises,
            seed,
            audit.tight_limits(fate.mutant.exercises),
        )
        for fate in fates
    ]
    outcomes = audit.bench.run(f"mutants at seed {seed}", gradings)
    for fate, outcome in zip(fates, outcomes, strict=True):
        results = outcome.results.values()
        if outcome.faults:
            fate.fault = f"at seed {seed} causes a {next(iter(outcome.faults.values()))}"
        elif any(result.status == "timeout" for result in results):
            fate.stopped = True
        elif any(map(loses_marks, results)):
            fate.died.append(seed)
        elif all(map(accepted, results)):
            fate.lived.append(seed)
        else:
            fate.referred = True


def _judge(audit: Audit, fate: _Fate, entry: Survivor | None) -> None:
    identity = fate.mutant.identity
    row = audit.findings.exercises[identity.exercise]
    row.mutants += 1
    if fate.fault:
        audit.fall_short(identity.exercise, f"the mutant {describe(identity)} {fate.fault}")
    elif entry and entry.flaw(row.tests):
        row.mutants_unexplained += 1
    elif entry and entry.kind == "below_threshold":
        row.mutants_below_threshold += 1  # whether it lives is chance, so either is in order
    elif entry and fate.died:
        audit.fall_short(
            identity.exercise,
            f"{FILE} calls {describe(identity)} equivalent, but it loses marks at seed "
            f"{fate.died[0]}. Remove the entry, or mend the check that fails right work.",
        )
    elif entry or (fate.lived and not fate.died and fate.mutant.is_plainly_equivalent()):
        row.mutants_equivalent += 1
    elif fate.lived:
        row.mutants_unexplained += 1
        comment = f"lives at seeds {fate.lived}"
        if fate.died:
            comment += f", dies at {fate.died}"
        audit.findings.survivors_to_explain.append(blank_entry(identity, comment))
    elif fate.referred:
        row.mutants_referred += 1
    elif fate.died:
        row.mutants_caught += 1
    else:
        row.mutants_stopped += 1
