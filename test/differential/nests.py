"""Seeded loop nests of the kinds that a GPU's candidates rewrite, and near misses that they must leave alone.

As in generator.py, each has exactly one right result, also when statements are deleted. A work-item owns a row of 40
words in each result, and one word in each of the planes behind the rows.
"""

import random
import re

from generator import Kernel, Launch

OPENING = """\
#pragma OPENCL FP_CONTRACT OFF
#define X ((int)(get_global_id(0) - get_global_offset(0)))
#define Y ((int)get_global_id(1))
#define HEIGHT ((int)get_global_size(1))
#define ITEM (Y * width + X)
#define ITEMS (width * HEIGHT)
#define ROW (ITEM * 40)
#define PLANE(n) ((40 + (n)) * ITEMS)
#define LX ((int)get_local_id(0))
#define LY ((int)get_local_id(1))
#define AS(type, buffer) ((global type *)(buffer))
#define LOOP(trips) for (int i = 0; i < (trips); i++)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
kernel void generated(global uint *out, global uint *twin, global const uint *in, int width, int count) {
  uint a = X, b = Y, c = count, table[4] = {1, 2, 3, 4};
  float f = 1;
"""
LOCAL_MEMORY = "  local uint left[4][32], right[4][32];\n"
CLOSING = "  out[PLANE(0) + ITEM] = a + 3 * b + 5 * c + as_uint(f) + table[a % 4];\n}\n"

# `$t` is a number of trips, and `@` a block of statements. The long bodies keep the loops from being unrolled early.
MIX = "a = rotate(a, 5u) * 3 + b; b ^= mul_hi(a, c | 1) / (a | 1) + popcount(c); c += clz(a) % (b | 1);"
LOADS = [
    "a += in[Y * $t + i] * in[i * width + X];", "b ^= in[X * 41 + i] + in[Y * 40 + i];",
    "f += 0x1p70f * AS(float, in)[Y * 44 + i] * (float)AS(uchar, in)[i * width + X];",
    "f = f * 0.5f + AS(char, in)[Y * 48 + i] * 0.25f;", "c += in[ROW + i] * in[i];", "c += in[ROW + 39 - i];",
    "a += AS(uchar, in)[ITEM * 48 + i];", "b += AS(ushort, in)[ROW + i + $k];",
    "a ^= AS(ulong, in)[ITEM * 7 + i] >> 9;",
    "{ uint4 v = AS(uint4, in)[i * 70 + X]; a += v.x * v.w + v.z; }", "a += in[3 * i + 1] * in[3 * i] + in[3 * i + 2];",
    "{ uint3 v = vload3(ITEM * 5 + i, in); b += v.y ^ v.z; }", "b += in[in[Y] % 999 + i] + in[in[i] % 999 + X];",
    "c ^= in[clamp(X + i - 3, 0, width - 1)];", "if (X > 0) a += in[Y * 40 + i];", "if (a & 1) b += in[X * 40 + i];",
    "if (Y + 1 < HEIGHT && X + 1 < width) c += in[i * width + X + 1];", "a += in[b % 1024];", "table[a % 4] += in[i];",
]
STORES = [
    "out[ROW + i] = a;", "out[ROW + i] += b;", "out[ROW + 39 - i] = c;", "a += out[ROW + i];",
    "AS(uchar, out)[ROW * 4 + i] = a;", "AS(ushort2, out)[ROW + i] = (ushort2)(a, b);", "if (a & 2) out[ROW + i] = b;",
    "out[ROW + i / 2] ^= a;", "if (i) out[ROW + i] += out[ROW + i - 1];", "out[PLANE(1) + ITEM] += a;",
]
TWINS = ["twin[ROW + i] = a;", "b += twin[ROW + i];", "twin[ROW + i] *= in[ROW + i];"]
TALLIES = ["atomic_$o(twin + a % $w, b);", "atomic_$o(twin + $k, a);", "if (b & 1) atomic_$o(twin + ITEM / 3, c);"]
STATEMENTS = [
    *["LOOP($t) { @l " + MIX + " }"] * 8,
    "{ global const uint *p = in + ROW, *q = in + X; LOOP($t) { a += *p++ * *q; q += width; " + MIX + " } }",
    "for (int i = ROW, end = ROW + $t; i < end; i++) { out[i] = b ^= in[i]; " + MIX + " }",
    "for (int i = ITEM; i < 9 * ITEMS + $k; i += ITEMS) a = a * 3 + in[i];",
    "for (int i = X; i <= 400 + $k; i += 7) { b += in[i] * in[i + Y]; if (b & 1) c++; }",
    "for (int n = 0; n < 3; n++) LOOP($t) { a += in[n * 99 + Y * 40 + i] * in[i * width + X + n]; " + MIX + " }",
    "if (X % 3) { @s }", "if (count > 1) { @s }", "if (in[5] & 4 << count) { @s }", "a += in[out[ROW] % 1024];",
    "for (int n = 0; n < 9; n++) a = a * 5 + in[ITEM * 9 + n];",
    "for (int n = 0; n < 9; n++) out[PLANE(4) + ITEM * 9 + n] = a + n;",
    "out[PLANE(2) + X * HEIGHT + Y] = b;", "c += in[X * HEIGHT + Y];",
]
# With groups, which are at most 32 x 4. What `left` holds is the same for a row of groups.
EXCHANGES = [
    "for (int n = 0; n < 3; n++) { left[LY][LX] = in[Y * 99 + n * 32 + LX];"
    " right[LY][LX] = in[(n * 4 + LY) * width + X];"
    " BARRIER; for (int i = 0; i < 4; i++) a += left[LY][i] * right[i % get_local_size(1)][LX]; BARRIER; }",
    "{ right[LY][LX] = a; for (int h = get_local_size(0) / 2; h; h /= 2) { BARRIER; if (LX < h)"
    " right[LY][LX] += right[LY][LX + h]; } BARRIER; b += right[LY][0]; BARRIER; }",
    "{ left[LY][LX] = in[LX]; BARRIER; c += left[0][a % get_local_size(0)]; BARRIER; }",
    "{ left[LY][LX] = 0; BARRIER; atomic_add(&left[0][b % 4], 1); BARRIER; c += left[0][1]; BARRIER; }",
    "if (get_group_id(0) % 2) { right[LY][LX] = b; BARRIER; a += right[0][0]; BARRIER; }",
    "b += get_group_id(1) * get_num_groups(0);",
]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.has_groups = self.random.random() < 0.25
        self.has_tally = self.random.random() < 0.25
        self.atomic = self.random.choice(["add", "add", "min", "max", "and", "or", "xor"])

    def kernel(self):
        pick = self.random.choice
        launch = Launch(offset=pick([0, 0, 5]), count=pick([0, 2, 3]), words=56,
                        aliased=not self.has_tally and self.random.random() < 0.15)
        if self.has_groups:
            launch.local = pick([4, 8, 16, 32]), pick([1, 2, 4])
            groups = pick([(2, 2), (4, 1), (3, 2), (2, 4)])
            launch.size = launch.local[0] * groups[0], launch.local[1] * groups[1]
            launch.coarsening = pick([(1, 1), (1, 1), (2, 1), (4, 1)])
            launch.merged_groups = pick([groups, groups, (groups[0], 1), (1, groups[1])])
        else:
            launch.size = pick([16, 32, 40, 64, 67]), pick([1, 8, 9, 16])
            rows = launch.size[1] > 1
            launch.coarsening = pick([1, 1, 2, 3, 4, 8]), pick([1, 1, 2] if rows else [1])
            launch.group = pick([2, 4, 8, 8, 16]), pick([1, 2, 4] if rows else [1])
            launch.lanes, launch.stages = pick([0, 0, 0, int(rows)]), pick([0, 1, 1, 3, 4, 8, 8, 8, 16, 32])
        launch.batches, launch.sums = pick([0, 0, 2, 4, 8]), pick([0, 8, 64, 64])
        if self.random.random() < 0.1:
            launch.coarsening = 0, 0
        body = [self.statement("s", 0) for _ in range(self.random.randint(1, 4))]
        return Kernel(launch, OPENING + (LOCAL_MEMORY if self.has_groups else ""), body, CLOSING)

    def statement(self, kind, depth):
        if kind == "l":
            weights = [(LOADS, 6), (STORES, 2), (TALLIES if self.has_tally else TWINS, 1)]
        else:
            weights = [(STATEMENTS, 4), (EXCHANGES, 6 * (self.has_groups and depth == 0)), (TALLIES, self.has_tally)]
        template = self.random.choice(self.random.choices(*zip(*weights))[0])
        return [self.block(part[1], depth + 1) if part.startswith("@") else re.sub(r"\$(\w)", self.draw, part)
                for part in re.split(r"(@\w)", template)]

    def block(self, kind, depth):
        return [self.statement(kind, depth) for _ in range(self.random.choice([1, 2, 3] if kind == "l" else [1]))]

    def draw(self, match):
        tables = {"t": [19, 24, 32, 33, 40], "k": range(8), "w": [5, 64, 300], "o": [self.atomic]}
        return str(self.random.choice(tables[match[1]]))


def generate(seed):
    return Generator(seed).kernel()
