"""How a formula writes successes out of trials, and the exposure of a count."""

from regdesk.formula.syntax import Call, Chain, Name, Node, call


def out_of(successes: Node, trials: str | None) -> Node:
    """`cbind(dead, n - dead)`, or with no trials `dead`."""
    return successes if trials is None else call("cbind", successes, Chain((Name(trials), successes), ("-",)))


def successes_of(outcome: Node) -> Node:
    """Any other outcome is given back as it is."""
    match outcome:
        case Call("cbind", (successes, _)):
            return successes
    return outcome


def counts_in(outcome: Node) -> tuple[Node, ...]:
    """The successes and the failures. Empty for any other outcome."""
    return outcome.arguments if isinstance(outcome, Call) and successes_of(outcome) != outcome else ()


def trials_of(outcome: Node) -> str | None:
    """The variable, where the outcome is as `out_of` writes it."""
    match outcome:
        case Call("cbind", (successes, Chain((Name(trials), taken), ("-",)))) if taken == successes:
            return trials
    return None


def exposure_term(name: str) -> Node:
    return call("offset", call("log", Name(name)))


def exposure_in(term: Node) -> str | None:
    match term:
        case Call("offset", (Call("log", (Name(name),)),)):
            return name
    return None
