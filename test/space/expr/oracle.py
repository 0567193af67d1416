"""Prints Python's value for each line of a file of expressions, or the kind of its error.

Hone differs from Python on purpose in a few ways, which are applied here: integers have 64 bits, there are no
complex numbers or % on text, and tuples and ranges are lists.
"""

import ast
import functools
import math
import operator
import struct
import sys
import warnings
from typing import Any


def checked(value: Any) -> Any:
    if isinstance(value, complex) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        raise OverflowError
    if isinstance(value, (range, tuple)):
        return list(value)
    # Python takes a NaN in a list to equal itself if it is the same object, which Hone cannot tell.
    if isinstance(value, list) and any(isinstance(item, float) and math.isnan(item) for item in value):
        raise NotImplementedError
    return value


def binary(name: str, left: Any, right: Any) -> Any:
    if name == "Mod" and isinstance(left, str):
        raise TypeError
    is_huge = isinstance(left, int) and isinstance(right, int) and right > 64
    if is_huge and ((name == "Pow" and abs(left) > 1) or (name == "LShift" and left != 0)):
        raise OverflowError
    if name == "Mult" and any(
        isinstance(a, (list, str)) and isinstance(b, int) and b > 100 for a, b in [(left, right), (right, left)]
    ):
        raise NotImplementedError
    special = {"Mult": "mul", "Div": "truediv", "BitAnd": "and_", "BitOr": "or_", "BitXor": "xor"}
    return checked(getattr(operator, special.get(name, name.lower()))(left, right))


class Checks(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.BinOp):
            arguments = [ast.Constant(type(node.op).__name__), node.left, node.right]
            return ast.Call(ast.Name("binary", ast.Load()), arguments, [])
        if isinstance(node, (ast.UnaryOp, ast.Call, ast.Tuple, ast.List, ast.ListComp)):
            return ast.Call(ast.Name("checked", ast.Load()), [node], [])
        return node


def spelt(value: Any) -> str:
    if isinstance(value, list):
        return "[" + "".join(spelt(item) + "," for item in value) + "]"
    if isinstance(value, float):
        return "nan" if math.isnan(value) else "f" + str(struct.unpack("Q", struct.pack("d", value))[0])
    return f"'{value}'" if isinstance(value, str) else str(value)


NAMES = {name: getattr(math, name) for name in dir(math) if name != "pow" and not name.startswith("_")} | {
    "checked": checked,
    "binary": binary,
    "pow": functools.partial(binary, "Pow"),
    # Python 3.12 and later compensate a sum of floats.
    "sum": lambda items: functools.reduce(functools.partial(binary, "Add"), items, 0),
    "x": 7,
    "y": -2.5,
    "z": [3, 1, 2],
    "w": "hé",
}


def outcome(text: str) -> str:
    try:
        tree = ast.fix_missing_locations(Checks().visit(ast.parse(text.strip(), mode="eval")))
        return spelt(eval(compile(tree, "", "eval"), dict(NAMES)))
    except ZeroDivisionError:
        return "zero"
    except NotImplementedError:
        return "skip"
    except SyntaxError:
        return "syntax"
    except (ArithmeticError, IndexError, TypeError, ValueError):
        return "error"


warnings.simplefilter("ignore")
with open(sys.argv[1], encoding="utf-8") as lines:
    sys.stdout.buffer.write("".join(outcome(line) + "\n" for line in lines).encode())
