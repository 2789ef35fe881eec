"""Seeded OpenCL C 3.0 kernels that have exactly one right result.

A kernel is well defined because expressions are pure and unsigned, every loop is bounded, and every index, shift and
divisor is masked or guarded. It is free of races because a work-item writes only its own words, or commutes with the
others through atomics, or exchanges through local memory between barriers that only uniform control flow surrounds.
All of that stays true when any statement is deleted, which is how a failing kernel is reduced.
"""

import random
import re
from dataclasses import astuple, dataclass

INPUT_WORDS, COUNTERS = 1 << 17, 8  # as in run_generated.cpp

# In a template, a `$` and a letter is drawn from the table of that letter in TABLES. `$n` is a number that is unique to
# the statement, and `@` and a letter is a block of statements from the table of that letter.
VARIABLES = [
    "a", "b", "c", "d", "s.whole", "s.pair[$e & 1]", "t.pair[1]", "u.words[0]", "v.x", "v.w", "table[$k & 3]",
    "table[$e % 5]", "*p", "*own", "*roving",
    "out[ROW + $e % 4]", "twin[ROW + 1]", "out[COLUMN($k & 3)]", "twin[COLUMN($e & 3)]",
]
LEAVES = [
    "a", "b", "c", "d", "a", "b", "w", "$v", "$ku", "$ku", "X", "Y", "(uint)count", "(uint)width", "0xFFFFFFF0u",
    "0x80000000u", "(uint)get_global_id(0)", "(uint)get_global_size(1)", "(uint)narrow", "(uint)medium", "(uint)flag",
    "(uint)(wide >> $k)", "(uint)u.bytes[5]", "(uint)t.small", "(uint)bytes.s3", "as_uint(f)", "PRIMES[$e % 6]",
    "in[X + $k]", "in[X * ($k % 4) + Y]", "in[600 - X]", "in[(uchar)(X + 240 + $k)]", "in[(char)(X + 120) + 128]",
    "in[(X - $ku) + 16u]", "in[(X + 0xFFFFFFF8u) % 1024]", "in[clamp((int)X - $k, 0, width - 1)]", "in[w % 1024]",
    "(uint)((global const uchar *)in)[X * 3 + $k]", "vload4(X, in).z", "vload3(X, in + 1).y",
    "(uint)(to_global(roving) != 0)", "(uint)get_global_linear_id()",
]
OPERATIONS = [
    "($e + $e)", "($e + $e)", "($e - $e)", "($e * $e)", "($e ^ $e)", "($e & $e)", "($e | $e)", "($e << $k)",
    "($e >> $e)", "($e / ($e | 1))", "($e % ($ku + 1))", "($e / (uint)width)", "(uint)((int)$e / ($k + 2))",
    "(uint)((int)$e % (count + 2))", "(uint)((int)$e >> $k)", "($c ? $e : $e)", "(uint)$c", "(uint)(char)$e",
    "(uint)(ushort)$e", "min($e, $e)", "(uint)max((int)$e, -$k)", "rotate($e, $e)", "mul_hi($e, $e)", "clz($e)",
    "popcount($e)", "add_sat($e, $e)", "abs_diff((int)$e, (int)$e)", "(uint)convert_uchar_sat((int)$e)",
    "in[$e % 1024]", "collatz($e, $e)", "(uint)(((ulong)$e * $e + $e) >> $k)", "(uint)(((long)X - $k) * $k / 3)",
    "(uint)((float)($e >> 9) * 0.3f + $k)", "(uint)((double)$e / 3.0)", "((uint *)&s)[1 + $e % 3]",
    "(b % 4 ? $e / (b % 4) : $e)", "(c % 2048 < 1024 ? in[c % 2048] : $e)", "(a < 1024 ? in[a] : $e)",
]
CONDITIONS = [
    "($e < $e)", "((int)$e <= (int)$e)", "($e % 3 == 0)", "($e & 4)", "(X + $k < width)", "(Y >= $k % 3)", "(X == $k)",
    "(X < $k)", "(X % 2)", "(X - $ku < 9)", "(X & 16)", "$w", "flag", "(f > $k)", "any(v > (uint4)($e))", "($c && $c)",
    "($c || $c)", "(!$c)",
]
UNIFORM_CONDITIONS = ["(count > $k % 5)", "(w & 1)", "(w % 3 == 0)", "(in[w % 1024] & 8)", "(width % 2)"]
BOUNDS = ["$k % 5", "count", "$e % 5", "X % 4", "X / 8 % 3", "w % 3"]

SIMPLE = [
    "$v = $e;", "$v += $e;", "$v ^= $e;", "a += $e;", "b = b * 5 + $e;", "c -= $e;", "d ^= $e;", "t = s;",
    "s = swapped(t);", "v = v.wxyz + $e;", "v.odd = v.lo * $e;",
    "v = select(v, (uint4)($e, $e, 1, 2), v > (uint4)($e));",
    "v = shuffle(v, (uint4)($e, 0, X, 3));", "bytes += convert_uchar4(v).wzyx;", "u.bytes[$e & 7] = $e;",
    "s.small = $e;", "narrow += $e % 64;", "medium = $e;", "wide = wide * 31 + $e;", "flag = $c;",
    "f = f * 0.5f + ($e & 255);", "p = $c ? out + ROW + 2 : twin + COLUMN(1);", "own = $c ? &c : table + $e % 5;",
    "bump(&b, $e);", "vstore4(v, ITEM, twin);", "v += vload4(ITEM, out);", "((global uchar *)BYTES)[ITEM] += $e;",
    "((global ushort *)SHORTS)[ITEM * 2 + ($e & 1)] = $e;", "atomic_add(COUNTER + $e % 4, $e);",
    "atomic_max(COUNTER + 4, $e);", "atomic_xor(COUNTER + 5 + Y % 2, $e);", "atomic_inc(COUNTER + 7);",
    "roving = $c ? (uint *)&b : out + ROW + 1;", "bump(roving, $e);", "bump(twin + ROW + $e % 4, $e);",
    "atomic_fetch_add_explicit(ATOMIC(COUNTER + $e % 4), $e, $o, memory_scope_device);",
    "a += atomic_exchange_explicit(ATOMIC(out + ROW + 2), $e, $o);",
    "{ uint seen = $e & 1; flag = atomic_compare_exchange_strong(ATOMIC(twin + ROW), &seen, a); c += seen; }",
]
# Each comes back to a word after a write that, where the arguments alias, may have changed it.
REVISITS = [
    "{ a += out[ROW + 1]; twin[ROW + $e % 2] = $e; b += out[ROW + 1]; }",
    "{ uint at = COLUMN($k & 3); out[at] = $e; twin[at] += $e; c ^= out[at]; }",
    "{ uint at = ROW + 2; twin[at] = $e; d += out[at]; twin[at] = $e; }",
    "for (uint n = 0, at = ROW + 2, end = $b; n < end; n++) { d += twin[at]; out[at] += $e; }",
]
# Loops that the CPU unrolls along rows, runs in bands down columns, or copies for the vectors inside a border.
ROLLED = "__attribute__((opencl_unroll_hint(1)))"
WALKS = [
    "for (int i = 0, end = count * 3 + $k % 3; i < end; i++) a = a * 3 + (in + X * 5)[i];",
    "for (int i = 0, end = count * 9 + $k; i < end; i++) b ^= ((global const uchar *)in + X * 17)[i] << i;",
    "for (int i = 0; i < count; i++) (out + ROW)[i] += c += (in + ITEM % 250 * 4)[i] + (twin + ROW)[i];",
    ROLLED + " for (int i = 0; i < 11 + $k; i++) { d = d * 5 + in[i * 32 + X]; if (X > $k) c += d; }",
    ROLLED + " for (int i = X; i < 700; i += 64) a += in[i] * (Y + 1);",
    ROLLED + " for (int i = 0; i < 9; i++) { if (X > $k % 3) a += in[X + i]; if (Y + 2 < 8) b += in[a % 1024]; }",
]
COMPOUND = [
    "if ($c) { @s }",
    "if ($c) { @s } else { @s }",
    "if ($w) { @s } else if ($c) { @s }",
    "for (int i$n = 0, end = $b; i$n < end; i$n++) { a += in[i$n + X]; @l }",
    "for (uint i$n = $b; i$n > 0; i$n /= 2) { @l c = c * 3 + i$n; }",
    "for (int i$n = X % 4 + $k % 3; i$n >= 0; i$n -= 2) { d += i$n; @l }",
    "{ size_t i$n = 0, end = $b; do { @l } while (++i$n < end); b += i$n; }",
    "{ uchar i$n = 0; while (i$n++ < 4 && $c) { @l } d += in[i$n]; }",
    "{ int i$n = 0; for (; i$n < 3; i$n++) for (int j = 0; j < 3; j++) { @l if ($c) goto out$n; } out$n: a += i$n; }",
    "switch ($e % 5) { case 0: @s case 1: @s break; case 3: break; default: @s }",
    "{ if ($c) goto skip$n; @s skip$n:; }",
    "{ int n = 0; if ($c) goto middle$n; top$n: @s middle$n: b ^= a; if (++n < 3) goto top$n; }",
]
EXITS = ["if ($c) break;", "if ($c) continue;", "if ($c) { @s break; }"]
RETURNS = ["if ($c) { out[ROW] += a + b; return; }"]

# Every work-item of a group runs these, or none does.
UNIFORM = [
    "w = w * 5 + $k;",
    "if ($w) { @u } else { @u }",
    "for (int i$n = 0; i$n < count; i$n++) { w += i$n; @u if ($w) break; @u }",
    "{ int i$n = 0; do { @u if ($w) continue; @u } while (++i$n < 2); }",
]
EXCHANGES = [
    "{ shared[LOCAL] = $e; BARRIER; a += shared[(LOCAL + $k) % GROUP] ^ shared[$k % GROUP]; @r BARRIER; }",
    "{ if ($c) shared[LOCAL] += $e; BARRIER; @r b += shared[GROUP - 1 - LOCAL]; BARRIER; }",
    "{ shared[LOCAL] = $e; for (uint n = 1; n < GROUP; n *= 2) { BARRIER; uint below = LOCAL >= n ? shared[LOCAL - n]"
    " : 0; BARRIER; shared[LOCAL] += below; } d += shared[LOCAL]; }",
    "{ if (LOCAL == 0) total = w; BARRIER; if ($c) atomic_add(&total, $e); BARRIER; w += total; BARRIER; }",
    "{ out[ROW + 3] = $e; barrier(CLK_GLOBAL_MEM_FENCE); c += twin[(ITEM - get_local_id(0)) * 4 + 3];"
    " barrier(CLK_GLOBAL_MEM_FENCE); }",
    "a += passed_on(shared, $e);",
    "{ uint *mine = $c ? roving : shared + LOCAL; *mine += $e; BARRIER; b += shared[$k % GROUP]; BARRIER; }",
    "{ atomic_store(ATOMIC(shared + LOCAL), $e); BARRIER; c ^= atomic_load(ATOMIC(shared + $e % GROUP)); BARRIER; }",
    "{ w += work_group_reduce_add($e); d += work_group_scan_exclusive_max($e); }",
    "{ a ^= work_group_scan_inclusive_add($e); w += work_group_broadcast(a, 0, 0) + !work_group_any($c); }",
    "w += get_group_id(0) + get_num_groups(1);",
    "if (w % 7 == 0) { out[ROW] += a; return; }",
]
READS = ["if ($c) c += shared[$e % GROUP];", "for (uint n = 0; n < X % 3; n++) d += shared[(LOCAL + n) % GROUP];"]

ORDERS = ["memory_order_relaxed", "memory_order_acq_rel", "memory_order_seq_cst"]

TABLES = {"v": VARIABLES, "c": CONDITIONS, "w": UNIFORM_CONDITIONS, "b": BOUNDS, "o": ORDERS,
          "k": [str(k) for k in range(13)]}

OPENING = """\
#pragma OPENCL FP_CONTRACT OFF
#define X ((uint)(get_global_id(0) - get_global_offset(0)))
#define Y ((uint)get_global_id(1))
#define ITEM (Y * width + X)
#define ITEMS ((uint)(width * get_global_size(1)))
#define ROW (ITEM * 4)
#define COLUMN(n) ((4 + (n)) * ITEMS + ITEM)
#define BYTES (out + 8 * ITEMS)
#define SHORTS (out + 9 * ITEMS)
#define COUNTER (out + 10 * ITEMS)
#define LOCAL ((uint)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define GROUP ((uint)(get_local_size(0) * get_local_size(1)))
#define ATOMIC(at) ((atomic_uint *)(at))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
typedef struct { char small; uint whole, pair[2]; } Record;
constant uint PRIMES[] = {2, 3, 5, 7, 11, 13};
uint collatz(uint x, uint y) {
  for (int n = 0; n < 4; n++) { if (x % 8 == 1) return y + n; x = x & 1 ? 3 * x + 1 : x / 2; }
  return x;
}
void bump(uint *x, uint by) { if (by & 1) *x += by; }
Record swapped(Record r) { Record n = {r.small, r.pair[1], {r.whole, r.pair[0]}}; return n; }
uint passed_on(local uint *shared, uint x) {
  shared[LOCAL] = x; BARRIER; x = shared[(LOCAL + 1) % GROUP]; BARRIER;
  return x;
}
kernel void generated(global uint *out, global uint *twin, global const uint *in, int width, int count) {
  uint a = X, b = in[ITEM % 1024], c = count, d = 1, w = in[count], table[5] = {1, 2, 3}, *own = &d, *roving = &a;
  Record s = {1, 2, {3, 4}}, t = s;
  union { uint words[2]; uchar bytes[8]; } u = {{5, 6}};
  uint4 v = (uint4)(a, b, 7, 8);
  uchar4 bytes = (uchar4)(1, 2, 3, X);
  char narrow = X; ushort medium = 9; ulong wide = b; float f = Y; bool flag = X & 2;
  global uint *p = twin + ROW + 2;
"""
LOCAL_MEMORY = "  local uint shared[256], total;\n  shared[LOCAL] = 0;\n"
CLOSING = """\
  out[ROW] += a + 3 * b + 5 * c + 7 * d + 11 * w + table[0] + 3 * table[1] + 5 * table[2] + table[3] + table[4];
  out[COLUMN(0)] += s.whole + 3 * s.pair[0] + 5 * s.pair[1] + s.small + 7 * t.pair[1] + u.words[0] + 3 * u.words[1];
  twin[COLUMN(2)] += v.x + 3 * v.y + 5 * v.z + 7 * v.w + as_uint(bytes) + narrow + medium + wide % 65521 + flag;
  twin[ROW + 1] += as_uint(f);
}
"""


@dataclass
class Launch:
    """The first line of a source has these numbers, in this order."""

    size: tuple = (1, 1)
    local: tuple = (0, 0)  # (0, 0) leaves it to the runtime
    offset: int = 0
    count: int = 0
    aliased: bool = False
    words: int = 10  # of each result, for each work-item
    coarsening: tuple = (0, 0)  # (0, 0) leaves it and the rest of the candidate to the runtime
    lanes: int = 0
    bands: int = 0
    width: int = 0
    group: tuple = (0, 0)
    merged_groups: tuple = (0, 0)
    stages: int = 0
    batches: int = 0
    sums: int = 0
    forwards: int = 0
    block: int = 0


@dataclass
class Kernel:
    """The body is a tree: a statement is a list of text and blocks, and a block is a list of statements."""

    launch: Launch
    opening: str
    body: list
    closing: str

    def source(self):
        numbers = [int(each) for part in astuple(self.launch) for each in (part if type(part) is tuple else [part])]
        statements = "".join(f"  {render(statement)}\n" for statement in self.body)
        return f"// {' '.join(map(str, numbers))}\n" + self.opening + statements + self.closing


def render(tree):
    return tree if isinstance(tree, str) else "".join(map(render, tree))


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.statements = 0
        self.has_groups = self.random.random() < 0.5

    def kernel(self):
        pick = self.random.choice
        if self.has_groups:
            group = (pick([1, 3, 4, 8, 12, 16, 24, 32, 37, 64]), pick([1, 1, 2, 3, 4]))
            size = (group[0] * pick([1, 2, 3]), group[1] * pick([1, 2]))
        else:
            group, size = (0, 0), (pick([1, 7, 16, 31, 64, 67, 128, 190]), pick([1, 3, 8, 16]))
        launch = Launch(size, group, pick([0, 0, 5]), pick([0, 1, 2, 3, 4]), self.random.random() < 0.3)
        body = [self.statement("u", 0) for _ in range(self.random.randint(3, 7))]
        if self.random.random() < 0.7:
            launch.coarsening = pick([(1, 1), (1, 1), (2, 1), (3, 1), (4, 1), (1, 2), (1, 3), (2, 2)])
            launch.lanes, launch.bands = pick([0, 0, 0, 1]), pick([0, 2, 3, 8])
            launch.width, launch.forwards, launch.block = pick([0, 0, 1, 8, 16, 32]), 1, pick([0, 8])
            if self.random.random() < 0.3:
                launch.group, launch.merged_groups = (pick([4, 8]), 1), (size[0] // (group[0] or size[0]), 1)
                launch.stages, launch.batches = pick([0, 1, 4, 8]), pick([0, 2, 4])
        return Kernel(launch, OPENING + (LOCAL_MEMORY if self.has_groups else ""), body, CLOSING)

    def templates(self, kind, depth):
        """Those of a uniform place (u), a loop (l), the reading half of an exchange (r), or anywhere else (s)."""
        weights = [(SIMPLE, 5), (REVISITS, 0.5), (WALKS, 1.5), (COMPOUND, max(0, 7 - 2 * depth))]
        weights += [(RETURNS, 0 if self.has_groups else 0.5)]
        if kind == "u":
            weights += [(UNIFORM, 3 if depth < 2 else 0), (EXCHANGES, 6 if self.has_groups else 0)]
        weights += [(EXITS, 4 * (kind == "l")), (READS, 6 * (kind == "r"))]
        return self.random.choices(*zip(*weights))[0]

    def statement(self, kind, depth):
        self.statements += 1
        template = self.random.choice(self.templates(kind, depth)).replace("$n", str(self.statements))
        return [self.block(part[1], depth + 1) if part.startswith("@") else self.expand(part, 0)
                for part in re.split(r"(@\w)", template)]

    def block(self, kind, depth):
        # The empty statement lets a label end a block whose statements have all been deleted.
        return [self.statement(kind, depth) for _ in range(self.random.choice([1, 1, 2]))] + [" ;"]

    def expand(self, text, depth):
        def draw(match):
            letter = match[1]
            if letter == "e":
                table = OPERATIONS if self.random.random() < 0.55 - 0.2 * depth else LEAVES
            else:
                table = TABLES[letter]
            return self.expand(self.random.choice(table), depth + 1)

        return re.sub(r"\$([a-z])", draw, text)


def generate(seed):
    return Generator(seed).kernel()
