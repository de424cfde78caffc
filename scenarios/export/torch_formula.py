"""A landscape as the body of a PyTorch function of `point`, written from its parsed expression."""

import keyword
import re
from collections import Counter

from optplay.core.problems.formula.expression import Graph
from optplay.core.problems.landscape import Landscape
from optplay.scenarios.export.python_text import WIDTH, Code, literal

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)  # how tightly each kind of expression binds
OPERATORS = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}
RESERVED = re.compile(r"torch|point|float|term\d+|__.*")

# The landscapes of any dimension have no expression.
WRITTEN_OUT = {
    "rastrigin": ["return (point**2 + 10 - 10 * torch.cos(math.tau * point)).sum()"],
    "ackley": [
        "radius = point.norm() / math.sqrt(len(point))",
        "ripple = torch.cos(math.tau * point).mean().exp()",
        "return -20 * torch.expm1(-0.2 * radius) + (math.e - ripple)",
    ],
    "styblinski_tang": ["return (point**4 - 16 * point**2 + 5 * point).sum() / 2"],
}


def has_expression(landscape: Landscape) -> bool:
    kind = type(landscape)
    return kind.value is Landscape.value and kind.gradient is Landscape.gradient


def function_body(landscape: Landscape) -> list[Code]:
    if not has_expression(landscape):
        return [Code(line) for line in WRITTEN_OUT[landscape.name]]
    function = landscape._function
    graph, output, variables = function._graph, function._output, function.variables
    if output in graph.constants:  # autograd needs the point to take part
        return [Code(f"return {literal(graph.constants[output])} + 0 * point.sum()")]
    names = {name: f"point[{place}]" for place, name in enumerate(variables)}
    lines = []
    if 1 < len(variables) <= 8 and all(map(_is_safe_name, variables)):
        names = {name: name for name in variables}
        lines.append(f"{', '.join(variables)} = point")
    return [Code(line) for line in lines + _statements(graph, output, names)]


def _is_safe_name(name: str) -> bool:
    usable = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return usable and not RESERVED.fullmatch(name)


def _statements(graph: Graph, output: int, names: dict[str, str]) -> list[str]:
    """A node that is shared or long gets a name, so that no line grows deep or repeats work."""
    powers = _whole_powers(graph, output)
    inputs = [
        (powers[index][0],) if index in powers else node.inputs
        for index, node in enumerate(graph.nodes[: output + 1])
    ]
    readers = Counter([output])
    for index in range(output, -1, -1):
        readers.update(inputs[index] if readers[index] else ())

    lines: list[str] = []
    written: dict[int, tuple[str, int]] = {}

    def operand(index: int, least: int) -> str:
        text, binding = written[index]
        return text if binding >= least else f"({text})"

    for index in sorted(readers):
        operation, _, label = graph.nodes[index]
        sources = inputs[index]
        text: str
        if operation == "variable":
            text, binding = names[label], ATOM
        elif operation == "constant":
            text = literal(graph.constants[index])
            binding = SIGN if text.startswith("-") else ATOM
        elif index in powers:
            text, binding = f"{operand(sources[0], ATOM)} ** {powers[index][1]}", POWER
        elif operation == "^":
            text, binding = f"{operand(sources[0], ATOM)} ** {operand(sources[1], SIGN)}", POWER
        elif operation == "negate":
            text, binding = f"-{operand(sources[0], POWER)}", SIGN
        elif operation in OPERATORS:
            binding = OPERATORS[operation]
            text = f"{operand(sources[0], binding)} {operation} {operand(sources[1], binding + 1)}"
        else:
            arguments = (
                f"torch.tensor({written[i][0]})" if i in graph.constants else written[i][0]
                for i in sources
            )
            name = {"min": "minimum", "max": "maximum"}.get(operation, operation)
            text, binding = f"torch.{name}({', '.join(arguments)})", ATOM
        if sources and index != output and (readers[index] > 1 or len(text) > WIDTH * 0.4):
            lines.append(f"term{len(lines) + 1} = {text}")
            text, binding = f"term{len(lines)}", ATOM
        written[index] = text, binding
    return [*lines, f"return {written[output][0]}"]


def _whole_powers(graph: Graph, output: int) -> dict[int, tuple[int, int]]:
    """The base and exponent of each product of like factors, which is how the graph holds x^3."""
    powers: dict[int, tuple[int, int]] = {}
    for index, (operation, inputs, _) in enumerate(graph.nodes[: output + 1]):
        if operation == "*":
            (base, m), (other, n) = (powers.get(source, (source, 1)) for source in inputs)
            if base == other and m + n < 1000:
                powers[index] = base, m + n
    return powers
