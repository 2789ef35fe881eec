"""extreme.py FOLDER COUNT nested|flat: writes programs that each repeat one construct."""

import sys
from pathlib import Path

n = int(sys.argv[2])
nested = {
    "parentheses": "x = " + "(" * n + "x" + ")" * n + ";",
    "operands": "x = " + "x + (" * (n // 2) + "x" + ")" * (n // 2) + ";",
    "blocks": "{" * n + "++x;" + "}" * n,
    "ifs": "if (x) " * n + "++x;",
    "loops": "while (x) {" * n + "--x;" + "}" * n,
    "negations": "x = " + "- " * n + "x;",
    "casts": "x = " + "(int)(float)" * (n // 2) + "x;",
    "calls": "x = " + "abs(" * n + "x" + ")" * n + ";",
    "assignments": "x = " * n + "1;",
    "conditionals": "x = " + "x ? 1 : " * n + "2;",
    "subscripts": "x = " + "out[" * (n // 2) + "0" + "]" * (n // 2) + ";",
    "comparisons": "x = x" + " == x" * n + ";",
    "statement-expressions": "x = " + "({" * (n // 2) + "x" + ";})" * (n // 2) + ";",
    "braces": "int y = " + "{" * n + "1" + "}" * n + ";",
    "declarators": "int " + "(" * n + "y" + ")" * n + ";",
    "pointers": "int " + "*" * n + "y;",
    "structs": "struct {" * n + "int y;" + "} y;" * n,
    "typedefs": "typedef int t0;" + "".join(f"typedef struct {{ t{i} y; }} t{i + 1};" for i in range(n)),
}
flat = {
    "sum": "x = x" + " + x * 3 - 1" * n + ";",
    "logic": "x = x" + " && x > 1" * n + ";",
    "commas": "++x" + ", ++x" * n + ";",
    "ladder": "".join(f"if (x == {i}) x = 1; else " for i in range(n)) + ";",
    "cases": "switch (x) " + "".join(f"case {i}: " for i in range(n)) + "++x;",
    "functions": f"x = f{n}(x);",
}
functions = "int f0(int x) { return x; }" + "".join(f"int f{i + 1}(int x) {{ return f{i}(x); }}" for i in range(n))

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, statement in (nested if sys.argv[3] == "nested" else flat).items():
    kernel = f"kernel void k(global int *out) {{ int x = out[0]; {statement} out[0] = x; }}"
    (folder / f"{name}.krn").write_text((functions if name == "functions" else "") + kernel)
