"""Finds the statements of a function that can run."""

from wavecc.frontend.c import tree
from wavecc.frontend.c.tree import Label, Statement


def targets(statement: Statement, trust_enums: bool = False) -> list[Label]:
    """Where a statement can jump. With `trust_enums`, a switch on an enum sees only its enumerators."""
    match statement:
        case tree.Goto():
            return [statement.label]
        case tree.Branch():
            return [statement.yes, statement.no]
        case tree.Switch():
            rest = [] if trust_enums and statement.exhaustive else [statement.default or statement.end]
            return [*statement.cases.values(), *rest]
        case tree.MayJump():
            return statement.labels
    return []


def _falls_through(statement: Statement) -> bool:
    if isinstance(statement, tree.Call):
        return not statement.function.noreturn
    if isinstance(statement, tree.Intrinsic):
        return not statement.noreturn
    return not isinstance(statement, tree.Goto | tree.Branch | tree.Switch | tree.Return)


def _reached(statements: list[Statement], for_warning: bool) -> set[int]:
    """The positions that control can reach. The position after the last statement stands for the closing brace."""
    positions = {statement: i for i, statement in enumerate(statements) if isinstance(statement, Label)}
    reached: set[int] = set()
    pending = [0]
    while pending:
        position = pending.pop()
        if position not in reached:
            reached.add(position)
            if position < len(statements):
                statement = statements[position]
                pending += [positions[label] for label in targets(statement, for_warning) if label in positions]
                if _falls_through(statement):
                    pending.append(position + 1)
    return reached


def reachable_statements(statements: list[Statement]) -> list[Statement]:
    reached = _reached(statements, for_warning=False)
    return [statement for position, statement in enumerate(statements) if position in reached]


def reaches_end(statements: list[Statement]) -> bool:
    return len(statements) in _reached(statements, for_warning=True)
