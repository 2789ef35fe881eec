"""Seeded one-line cases of conversions, initialisers, literals and vector expressions.

A case shows the type and the value of one expression. The generator does not know the rules of the language: clang
decides which cases are valid, and its sanitizer which are defined.
"""

import random

INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
SCALARS = INTEGERS + ["half", "float", "double"]
LENGTHS = [2, 3, 4, 8, 16]
WORDS_PER_CASE = 17  # the type, then each lane

INTEGER_LITERALS = [
    "0", "1", "2", "3", "7", "31", "33", "100", "127", "128", "255", "256", "65535", "2147483647", "2147483648",
    "4294967295", "4294967296", "9223372036854775807", "0x7fffffff", "0x80000000", "0xffffffff", "0x100000000",
    "0x8000000000000000", "0xffffffffffffffff", "017", "020000000000", "0b101", "16777217", "9007199254740993",
]
CHARACTERS = ["'a'", r"'\xff'", r"'\200'", r"'\n'", "'ab'", "true", "false", "LOW", "HIGH", "INT_MIN", "LONG_MIN"]
FLOAT_LITERALS = ["0.0", "0.5", ".1", "1.", "2.75", "1e2", "1e-3", "255.9", "0x1.8p1", "0x1.000001000000001p0", "3e4"]
OVERSIZED = ["9223372036854775808", "9223372036854775808L", "9223372036854775809", "18446744073709551615"]
ARITHMETIC = ["+", "-", "*"]
BITWISE = ["&", "|", "^", "<<", ">>"]
COMPARISONS = ["<", ">", "<=", ">=", "==", "!="]


def prelude():
    """`show` has an overload for each type, which records that type and the lanes. NaNs are all made alike."""
    lines = [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        "#pragma OPENCL FP_CONTRACT OFF",
        "#define SHOW __attribute__((overloadable, noinline)) static void show",
        "enum { LOW = -3, HIGH = 200 };",
        "SHOW(global ulong *at, bool x) { at[0] = 1; at[1] = x; }",
    ]
    for index, scalar in enumerate(SCALARS):
        word = "x" if scalar in INTEGERS else "x == x ? as_ulong((double)x) : 1"
        lines.append(f"SHOW(global ulong *at, {scalar} x) {{ at[0] = {100 * index + 101}; at[1] = {word}; }}")
        lines += [f"SHOW(global ulong *at, {scalar}{n} v) {{ at[0] = {100 * index + 100 + n}; "
                  f"for (int i = 0; i < {n}; i++) {{ {scalar} x = v[i]; at[i + 1] = {word}; }} }}" for n in LENGTHS]
    return "\n".join(lines) + "\n"


class Case:
    """Builds the text of one case. A type is a scalar's name and a number of lanes."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick, self.chance = self.random.choice, lambda odds: self.random.random() < odds
        self.statements = []

    def text(self):
        result = self.pick([self.expression_case, self.expression_case, self.conversion_case, self.assignment_case,
                            self.initialiser_case, self.initialiser_case, self.oversized_case])()
        return f"{{ {' '.join(self.statements)} show(at, {result}); }}"

    def any_type(self):
        return self.pick(SCALARS), self.pick([1, 1, *LENGTHS])

    def variable(self, scalar, lanes, value, qualifier=""):
        name = f"v{len(self.statements)}"
        self.statements.append(f"{qualifier}{spell(scalar, lanes)} {name} = {value};")
        return name

    def literal(self):
        if self.chance(0.3):
            return self.pick(FLOAT_LITERALS) + self.pick(["", "f", "f", "h"])
        if self.chance(0.2):
            return self.pick(CHARACTERS)
        return self.pick(INTEGER_LITERALS) + self.pick(["", "", "", "u", "l", "UL"])

    def small(self):
        """A value that every type can hold, since the sanitizer does not see the conversions in a constant list."""
        return self.pick(["1", "2", "5u", "7L", "'a'", "true", "false", "2.5f", "9.75", "(zero + 3)",
                          "(bool)(zero + 2)"])

    def scalar(self, depth):
        if depth == 0 or self.chance(0.2):
            if self.chance(0.5):
                return self.literal()
            value = f"{self.pick(['', '-'])}{self.literal()} + zero"
            return self.variable(self.pick(SCALARS + ["bool"]), 1, value)
        a, b = self.scalar(depth - 1), self.scalar(depth - 1)
        return self.pick([
            lambda: f"({a} {self.pick(ARITHMETIC + BITWISE + COMPARISONS + ['&&', '||'])} {b})",
            lambda: f"({a} {self.pick('/%')} {self.pick(['3', '7u', '-5', '9L', '(char)-2'])})",
            lambda: f"({self.pick('+-~!')} {a})",
            lambda: f"(({self.pick(SCALARS + ['bool'])}){a})",
            lambda: f"({self.scalar(0)} ? {a} : {b})",
            lambda: f"{self.pick(['sizeof', 'vec_step'])}({self.pick([a, self.vector(*self.any_type(), 0)])})",
            lambda: f"({self.vector(self.pick(SCALARS), 4, depth - 1)}){self.pick(['.w', '.s1', '[2]', '.hi.lo'])}",
        ])()

    def parts(self, scalar, lanes, leaf):
        """Scalars and shorter vectors that add up to so many lanes."""
        parts, whole = [], lanes
        while lanes:
            size = self.pick([n for n in (1, 1, 2, 3, 4, 8) if n <= lanes and n < whole])
            parts.append(leaf() if size == 1 else f"({scalar}{size})({self.parts(scalar, size, leaf)})")
            lanes -= size
        return ", ".join(parts)

    def vector(self, scalar, lanes, depth):
        if lanes == 1:
            return self.scalar(depth)
        name = spell(scalar, lanes)
        if depth == 0 or self.chance(0.2):
            value = self.pick([lambda: f"({name})({self.parts(scalar, lanes, self.small)})",
                               lambda: f"(-({name})({self.parts(scalar, lanes, self.small)}))",
                               lambda: f"({name})({self.scalar(0)})", lambda: f"(({name}){self.scalar(0)})"])()
            return value if self.chance(0.5) else self.variable(scalar, lanes, value)
        a, operators = self.vector(scalar, lanes, depth - 1), ARITHMETIC + (BITWISE if scalar in INTEGERS else [])
        b = self.vector(scalar, self.pick([1, lanes]), depth - 1)
        source = self.pick(LENGTHS)
        return self.pick([
            lambda: f"({a} {self.pick(operators)} {b})",
            lambda: f"({b} {self.pick(operators)} {a})",
            lambda: f"({a} / {self.pick(['3', '(char)7', 'true'])})",
            lambda: f"({self.pick('+-~' if scalar in INTEGERS else '+-')} {a})",
            lambda: f"({self.pick([self.scalar(0), f'{a} > ({name})(2)'])} ? {a} : {b})",
            lambda: f"({self.vector(scalar, source, depth - 1)}).s{self.digits(source, lanes)}",
        ])()

    def digits(self, source, count):
        return "".join(f"{self.random.randrange(source):x}" for _ in range(count))

    def expression_case(self):
        scalar, lanes = self.any_type()
        a = self.vector(scalar, lanes, self.pick([1, 2]))
        if self.chance(0.3):
            return f"{a} {self.pick(COMPARISONS + ['&&', '||'])} {self.vector(scalar, self.pick([1, lanes]), 1)}"
        return f"!{a}" if self.chance(0.1) else a

    def conversion_case(self):
        scalar, lanes = self.any_type()
        name, value = spell(scalar, lanes), self.pick([self.scalar(1), self.small()])
        return self.pick([lambda: self.variable(scalar, lanes, value), lambda: f"({name}){value}",
                          lambda: f"({name})({value})", lambda: f"({self.variable(scalar, lanes, 0)} = {value})",
                          lambda: self.variable(scalar, lanes, self.small(), "const "),
                          lambda: self.variable(scalar, lanes, f"{{{self.parts(scalar, lanes, self.small)}}}"
                                                if lanes > 1 else f"{{{value}}}")])()

    def assignment_case(self):
        scalar, lanes = self.any_type()
        whole = target = self.variable(scalar, lanes, self.vector(scalar, lanes, 0))
        if lanes in (4, 8) and self.chance(0.5):
            part, lanes = self.pick([(".hi", lanes // 2), (".even", lanes // 2), (".s30", 2), (".y", 1),
                                     (".odd.s1", 1), ("[zero + 2]", 1)])
            target += part
        value = self.vector(scalar, self.pick([1, lanes]), 1)
        change = self.pick([f"{target} {self.pick(ARITHMETIC + BITWISE + [''])}= {value}", f"{target} = {value}",
                            f"{target}++", f"--{target}"])
        return self.pick([f"({change})", f"({change}, {whole})"])

    def aggregate(self, depth):
        """A type's name, and the paths to its scalars and vectors with their types."""
        if depth == 0:
            scalar, lanes = self.pick(SCALARS), self.pick([1, 1, 2, 3, 4])
            return spell(scalar, lanes), [("", scalar, lanes)]
        if self.chance(0.4):
            (element, leaves), count = self.aggregate(depth - 1), self.pick([1, 2, 3])
            name = f"T{len(self.statements)}"
            self.statements.append(f"typedef {element} {name}[{count}];")
            return name, [(f"[{i}]{path}", *rest) for i in range(count) for path, *rest in leaves]
        members = [self.aggregate(self.random.randrange(depth)) for _ in range(self.pick([1, 2, 3]))]
        name, fields = f"T{len(self.statements)}", " ".join(f"{member[0]} m{i};" for i, member in enumerate(members))
        self.statements.append(f"typedef struct {{ {fields} }} {name};")
        return name, [(f".m{i}{path}", *rest) for i, (_, leaves) in enumerate(members) for path, *rest in leaves]

    def initialiser_case(self):
        element, leaves = self.aggregate(self.pick([0, 1, 2]))
        items = []
        for index in range(self.pick([1, 2, 3, 5])):
            path, scalar, lanes = leaves[index % len(leaves)]
            designator = ""
            if self.chance(0.25):
                path, scalar, lanes = self.pick(leaves)
                designator = f"[{self.random.randrange(3)}]{path} = "
            parts = self.parts(scalar, lanes, self.small) if lanes > 1 else self.small()
            items.append(designator + self.pick([self.small(), self.small(), parts, f"{{{parts}}}",
                                                 f"({spell(scalar, lanes)})({parts})"]))
        self.statements.append(f"{element} list[] = {{{', '.join(items)}}};")
        count = "(sizeof list / sizeof *list)"
        return self.pick([count] + 3 * [f"list[{self.random.randrange(3)} % {count}]{self.pick(leaves)[0]}"])

    def oversized_case(self):
        number = f"{self.pick(['-', '-', '', '~'])}{self.pick(OVERSIZED)}"
        if self.chance(0.4):
            number = f"({number} {self.pick(ARITHMETIC + ['/', '%', '>>', '&'])} {self.pick(['1', '3u', '7UL'])})"
        other, comparison = self.scalar(1), self.pick(COMPARISONS)
        return self.pick([f"{other} {comparison} {number}", f"{number} {comparison} {other}", f"1.5f * {number}",
                          f"({self.pick(SCALARS[:8] + ['float', 'double', 'bool'])}){number}"])


def spell(scalar, lanes):
    return scalar if lanes == 1 else f"{scalar}{lanes}"


def generate(seed):
    return Case(seed).text()
