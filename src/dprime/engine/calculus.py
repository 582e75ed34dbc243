"""Rewriting expression graphs: substitution, expansion, sums, derivatives and stable logarithms."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from dprime.engine import expression as ex
from dprime.engine.expression import ONE, ZERO, Expr, Operand, Operation, Rule


def in_order(outputs: Iterable[Expr], within: Rule | None = None) -> list[Expr]:
    """Every node under the outputs, each after its arguments. No recursion, so depth is no limit.

    `within` a rule, it stops at the nodes that do not vary over its points.
    """
    ordered: list[Expr] = []
    seen: set[Expr] = set()
    pending = [(output, False) for output in outputs][::-1]
    while pending:
        node, ready = pending.pop()
        if ready:
            ordered.append(node)
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            if within is None or within in node.points:
                pending.extend([(argument, False) for argument in node.arguments if argument not in seen])
    return ordered


def symbols_in(outputs: Iterable[Expr]) -> list[Expr]:
    return [node for node in in_order(outputs) if node.operation is ex.SYMBOL]


def _rewrite(outputs: Sequence[Expr], rule: Callable[[Expr, list[Expr]], Expr | None]) -> tuple[Expr, ...]:
    new: dict[Expr, Expr] = {}
    for node in in_order(outputs):
        arguments = [new[argument] for argument in node.arguments]
        unchanged = tuple(arguments) == node.arguments
        new[node] = rule(node, arguments) or (node if unchanged else node.operation(*arguments))
    return tuple(new[output] for output in outputs)


def substitute(outputs: Sequence[Expr], replacements: Mapping[Expr, Operand]) -> tuple[Expr, ...]:
    """Replace symbols, or any other nodes, all at once."""
    return _rewrite(outputs, lambda node, _: ex.as_expr(replacements[node]) if node in replacements else None)


def expand(
    outputs: Sequence[Expr], primitives: Mapping[Operation, Callable[..., Expr]] | None = None
) -> tuple[Expr, ...]:
    """The outputs in primitive operations alone; `primitives` rewrites those that a target lacks."""

    def apply(
        rule_of: Callable[[Operation], Callable[..., Expr] | None], graph: Sequence[Expr]
    ) -> tuple[Expr, ...]:
        return _rewrite(graph, lambda node, new: rule(*new) if (rule := rule_of(node.operation)) else None)

    expanded = apply(lambda operation: operation.expand, outputs)
    return apply(primitives.get, expanded) if primitives else expanded


def _written_out(point: Expr, term: Expr) -> Expr:
    rule, terms = point.value, []
    varying = [node for node in in_order([term], rule) if rule in node.points and node is not point]
    for place, weight in zip(rule.points, rule.weights, strict=True):
        new = {point: ex.as_expr(place)}
        for node in varying:
            new[node] = node.operation(*(new.get(argument, argument) for argument in node.arguments))
        terms.append(weight * new[term])
    return ex.total(terms)


def _simplify_sum(point: Expr, term: Expr) -> Expr | None:
    if point.value not in term.points:
        return term * float(point.value.weights.sum())
    return _written_out(point, term) if len(term.points) > 1 else None  # only the outermost is a loop


weighted_sum = Operation("weighted_sum", simplify=_simplify_sum, is_sum=True)  # of (rule.point, term)


def without_loops(outputs: Sequence[Expr]) -> tuple[Expr, ...]:
    """With every weighted sum written out."""
    return _rewrite(outputs, lambda node, new: _written_out(*new) if node.operation.is_sum else None)


def _partials(node: Expr) -> Iterable[tuple[Expr, Operand]]:
    if node.operation.is_sum:
        return [(node.arguments[1], 1)]
    rule = node.operation.partials
    return zip(node.arguments, rule(node, *node.arguments), strict=True) if rule else ()


def gradient(output: Expr, inputs: Sequence[Expr]) -> tuple[Expr, ...]:
    """Reverse-mode derivatives of one output: about twice its cost, for any number of inputs."""
    adjoint = {output: ONE}
    from_loops: dict[Expr, dict[Rule, Expr]] = {}  # what a node gets at each point, yet to be summed
    for node in reversed(in_order([output])):
        for rule, term in from_loops.pop(node, {}).items():
            adjoint[node] = adjoint.get(node, ZERO) + weighted_sum(rule.point, term)
        if adjoint.get(node, ZERO) is not ZERO:
            for argument, partial in _partials(node):
                if node.points and not argument.points:
                    [rule], terms = node.points, from_loops.setdefault(argument, {})
                    terms[rule] = terms.get(rule, ZERO) + adjoint[node] * partial
                else:
                    adjoint[argument] = adjoint.get(argument, ZERO) + adjoint[node] * partial
    return tuple(adjoint.get(variable, ZERO) for variable in inputs)


def jacobian(outputs: Sequence[Expr], inputs: Sequence[Expr]) -> tuple[Expr, ...]:
    """Forward-mode derivatives, flat: each output's by every input in turn."""
    tangents: dict[Expr, dict[Expr, Expr]] = {variable: {variable: ONE} for variable in inputs}
    for node in in_order(outputs):
        if any(argument in tangents for argument in node.arguments):
            own = tangents[node] = {}
            for argument, partial in _partials(node):
                for variable, tangent in tangents.get(argument, {}).items():
                    own[variable] = own.get(variable, ZERO) + tangent * partial
            if node.operation.is_sum:
                tangents[node] = {v: weighted_sum(node.arguments[0], term) for v, term in own.items()}
    return tuple(tangents.get(output, {}).get(variable, ZERO) for output in outputs for variable in inputs)


def log_of_sum(a: Expr, b: Expr) -> Expr:
    """log(exp a + exp b)."""
    larger = ex.maximum(a, b)
    return ex.if_less(larger, -1.7e308, larger, larger + ex.log1p(ex.exp(-abs(a - b))))


def stable_logs(outputs: Sequence[Expr]) -> tuple[Expr, ...]:
    """Logarithms taken before sums and products, so they survive underflow. NaN if a term is negative."""
    rules: dict[Operation, Callable[..., Expr]] = {
        ex.add: log_of_sum,
        ex.multiply: ex.add,
        ex.reciprocal: ex.negate,
    }
    logs: dict[Expr, Expr] = {}
    for node in in_order(outputs):
        operation, inner = node.operation, [logs[argument] for argument in node.arguments]
        if operation in rules:
            logs[node] = rules[operation](*inner)
        elif operation is ex.if_less:
            logs[node] = ex.if_less(*node.arguments[:2], *inner[2:])
        else:
            logs[node] = operation.log(*node.arguments) if operation.log else ex.log(node)
    return tuple(logs[output] for output in outputs)
