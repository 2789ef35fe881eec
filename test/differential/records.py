"""Seeded kernels that compute on short vectors of one type, as libraries write them.

As in generator.py, each has exactly one right result, also when statements are deleted. A work-item owns one record in
each plane of the result, or two or four neighbouring ones in as many planes.
"""

import random
import re

from generator import Kernel, Launch

OPENING = """\
#pragma OPENCL FP_CONTRACT OFF
#define X ((int)(get_global_id(0) - get_global_offset(0)))
#define Y ((int)get_global_id(1))
#define ITEM (Y * width + X)
#define ITEMS (width * (int)get_global_size(1))
#define LOAD(at) vload{n}(at, (global const {t} *)in)
#define STORE(value, plane, at) vstore{n}(value, (plane) * ITEMS + (at), (global {t} *)out)
#define LOOP(trips) __attribute__((opencl_unroll_hint(1))) for (int i = 0; i < (trips); i++)
#define FLOATS(value) convert_float{n}(value)
#define BACK(value) convert_{t}{n}_sat(value)
#define SIGNED(value) as_{signed}{n}(value)
typedef {t} T;
typedef {t}{n} V;
kernel void generated(global uint *out, global uint *twin, global const uint *in, int width, int count) {{
  V a = LOAD(ITEM), b = (T)count, c = LOAD(Y);
  float{n} f = 1;
  uint s = in[ITEM];
  const int i = 0;
"""
CLOSING = "  STORE(a, 8, ITEM), STORE(b ^ c, 9, ITEM), STORE(BACK(f), 10, ITEM);\n  twin[ITEM] = s;\n}\n"
PLANES = 11
SIZES = {"uchar": 1, "ushort": 2, "uint": 4}

# `$v` is a vector, `$z` a swizzle, `$p` a place to load from, `$f` a field, `$+` an operator between all fields of `a`,
# and `@` a block of statements.
PLACES = ["ITEM + $k", "999 - X", "2 * ITEM + $k % 2", "4 * ITEM + $k % 4", "X * 9 + i", "999 - 5 * X", "s % 999",
          "Y * 40 + i", "i * width + X", "i * width + X", "i * 2 * width + 2 * X + $k % 2"]
SIMPLE = [
    "$v += LOAD($p);", "$v += LOAD($p);", "$v ^= LOAD($p).$z;", "$v += LOAD($p) * (T)in[Y * 40 + i];",
    "f = f * 0.5f + FLOATS(LOAD($p) & (T)63);", "$v = $v.$z + $v;", "$v = $v.$z;", "$v = rotate($v ^ $v, (V)3);",
    "$v = max($v, $v.$z) - (T)$k;", "$v = $v > $v ? $v : $v;", "$v /= (T)($k + 2);", "$v.$f += $v.$f;", "$v *= (T)s;",
    "s += any(a > b) + 2 * all(SIGNED(c | (T)-9));", "s += $+;",
    "$v = LOAD(2 * ITEM) - LOAD(2 * ITEM + 1);",
    "$v += LOAD(4 * ITEM) ^ LOAD(4 * ITEM + 1) ^ LOAD(4 * ITEM + 2).$z ^ LOAD(4 * ITEM + 3);",
    "STORE($v, 0, ITEM);", "STORE($v, 1, ITEMS - 1 - ITEM);", "STORE($v, 2, 2 * ITEM), STORE($v.$z, 2, 2 * ITEM + 1);",
    "for (int n = 0; n < 4; n++) STORE($v + LOAD(4 * ITEM + n), 4, 4 * ITEM + n);",
    "switch (s % 5) { case 0: s += 3; break; case 1: s ^= 85; case 2: a.s0 += s; break; default: s >>= 1; }",
]
COLUMNS = ["a += LOAD(i * width + X) * (T)in[Y * 40 + i];",
           "b ^= LOAD(i * 140 + 2 * X) - LOAD(i * 140 + 2 * X + 1).$z;"]
COMPOUND = ["LOOP($t) { @ }", "LOOP(in[ITEM] % 7) { @ }", "if (s & 8) { @ }", "if (X + $k < width) { @ }",
            "if (s % 3 == 0) { @ } else if (a.s1 & 1) { @ } else { @ }"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.element, self.length = self.random.choice(list(SIZES)), self.random.choice([2, 3, 3, 4, 4, 8, 16])
        self.fields = [f"{index:x}" for index in range(self.length)]

    def kernel(self):
        pick = self.random.choice
        launch = Launch(size=(pick([7, 16, 40, 67]), pick([1, 4, 9])), offset=pick([0, 0, 5]), count=pick([0, 3]),
                        words=PLANES * SIZES[self.element] * self.length // 4 + 1)
        if self.random.random() < 0.8:
            launch.coarsening = pick([1, 1, 2, 4]), pick([1, 1, 2] if launch.size[1] > 1 else [1])
            launch.width, launch.bands = pick([1, 1, 2, 4, 16]), pick([0, 0, 4])
            if self.random.random() < 0.6:
                launch.group, launch.stages = (pick([2, 4]), min(2, launch.size[1])), pick([3, 8, 16])
        body = [self.statement(0) for _ in range(self.random.randint(1, 4))]
        if launch.stages or launch.bands:
            body.append([self.expand(f"LOOP($t) {{ {pick(COLUMNS)} "), [self.statement(2), " ;"], " }"])
        return Kernel(launch, OPENING.format(t=self.element, n=self.length, signed=self.element[1:]), body, CLOSING)

    def statement(self, depth):
        template = self.random.choice(COMPOUND if self.random.random() < 0.5 - 0.3 * depth else SIMPLE)
        return [[self.statement(depth + 1) for _ in range(self.random.randint(1, 3))] + [" ;"] if part == "@"
                else self.expand(part) for part in re.split("(@)", template)]

    def expand(self, text):
        return re.sub(r"\$(.)", lambda match: self.expand(self.draw(match[1])), text)

    def draw(self, letter):
        if letter == "z":
            permutes = self.random.random() < 0.7
            return "s" + "".join((self.random.sample if permutes else self.random.choices)(self.fields, k=self.length))
        if letter == "+":
            return self.random.choice("+|&").join(f"a.s{field}" for field in self.fields)
        tables = {"v": "abc", "p": PLACES, "k": range(8), "t": [16, 19, 24], "f": [f"s{each}" for each in self.fields]}
        return str(self.random.choice(tables[letter]))


def generate(seed):
    return Generator(seed).kernel()
