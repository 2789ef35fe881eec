"""Seeded stencils, with borders of several kinds, that read their input directly or through a tile in local memory.

As in generator.py, each has exactly one right result, also when statements are deleted. `AT(x, y)` is the pixel at that
distance from the work-item's own.
"""

import random

from generator import Kernel, Launch

OPENING = """\
#pragma OPENCL FP_CONTRACT OFF
#define X ((int)(get_global_id(0) - get_global_offset(0)))
#define Y ((int)get_global_id(1))
#define HEIGHT ((int)get_global_size(1))
#define ITEM (Y * width + X)
#define LX ((int)get_local_id(0))
#define LY ((int)get_local_id(1))
#define GX ((int)get_local_size(0))
#define GY ((int)get_local_size(1))
#define LEFT ((int)get_group_id(0) * GX - R)
#define TOP (Y - LY - R)
#define W (GX + 2 * R)
#define H (GY + 2 * R)
#define INSIDE(x, y) ((x) >= 0 && (x) < width && (y) >= 0 && (y) < HEIGHT)
#define RAW(index) ((global const T *)in)[index]
#define PUT(x, y) tile[(y) * W + (x)] = PIXEL(LEFT + (x), TOP + (y))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
kernel void generated(global uint *out, global uint *twin, global const uint *in, int width, int count) {
  uint a = 1;
"""
CLOSING = "  out[ITEM] = a;\n}\n"

PIXELS = [
    "RAW(clamp(y, 0, HEIGHT - 1) * width + clamp(x, 0, width - 1))",
    "RAW(mad24(clamp(y, 0, HEIGHT - 1), width, (int)min(abs(x), width - 1u)) + count)",
    "(INSIDE(x, y) ? RAW((y) * width + (x)) : 7)",
    "(((x) < 0 | (x) >= width) ? 3 : RAW(max((y) * width + (x), 0)))",
    "RAW(((y) + 3 * HEIGHT) % HEIGHT * width + ((x) + width) % width)",
    "(T)(RAW(((y) + 4) * 200 + (x) + 4) / 3 + in[count])",
    "RAW(in[(x) + 4] % 999 + (y) + 4)",
]
FILLS = [
    "for (int i = LY * GX + LX; i < W * H; i += GX * GY) PUT(i % W, i / W);",
    "for (int y = LY; y < H; y += GY) for (int x = LX; x < W; x += GX) PUT(x, y);",
    "for (int n = 0; n < W * H; n += GX * GY) { int i = min(n + LX * GY + LY, W * H - 1); PUT(i % W, i / W); }",
    "for (int y = LY; y < H; y += GY) { PUT(LX, y); if (LX < 2 * R) PUT(GX + LX, y); }",
    "if (LX == 0) for (int y = LY; y < H; y += GY) for (int x = 0; x < W; x++) PUT(x, y);",
    "for (int i = LY * GX + LX; i < W * H; i += GX * GY)"
    " if (INSIDE(LEFT + i % W, TOP + i / W)) PUT(i % W, i / W); else tile[i] = count;",
    "for (int i = LY * GX + LX; i < W * H; i += GX * GY)"
    " { tile[i] = 5; if (in[LEFT + 4 + i % W] & 8) PUT(i % W, i / W); }",
]
# What may follow a fill. All but the first must keep the tile, or at least its place in the formulas.
AFTER_FILLS = [
    *["BARRIER;"] * 8,
    "BARRIER; if (LX == 1) tile[LY * W + R + 1] = 9; BARRIER;",
    "BARRIER; tile[(LY + R) * W + LX + R] *= 3; BARRIER;",
    "twin[ITEM] = 4; barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE); a += twin[ITEM - LX]; "
    "barrier(CLK_GLOBAL_MEM_FENCE);",
    "local uint more[4][32]; BARRIER; more[LY][LX] = AT(R, 0) + AT(0, -R); BARRIER; a += more[LY][GX - 1 - LX];",
    "local uint more[32]; if (LY == 0) more[LX] = in[LX] * LX; BARRIER; a += more[in[ITEM] % GX];",
    "local uint more[32]; if (LY == 0) more[LX] = in[LX * LX]; BARRIER; a += more[LX / 2];",
]
STATEMENTS = [
    "a = a * 3 + AT(-R, 0) + 5 * AT(R, R);", "a ^= AT(0, 0);", "a += max(AT(1, -1), AT(-1, 1));",
    "for (int y = -R; y <= R; y++) for (int x = -R; x <= R; x++) a = a * 7 + AT(x, y);",
    "for (int x = 0; x < min(count, R); x++) a += AT(x, 0) * in[x];", "if (a & 1) a += AT(0, R);",
    "if (X > 0 && X < width - 2) a += AT(-1, 0);", "a += AT((int)(in[ITEM] % 3) - 1, 0);", "twin[ITEM] = a;",
]
RARE_STATEMENTS = ["a += out[ITEM]++;", "twin[ITEM] += a;", "atomic_add(twin + width * HEIGHT, a);"]


def generate(seed):
    chance = random.Random(seed)
    pick = chance.choice
    launch = Launch(offset=pick([0, 0, 5]), count=pick([0, 2, 3]), words=1, aliased=chance.random() < 0.1)
    defined = {"T": pick(["uchar", "ushort", "uint"]), "R": pick([1, 1, 2]), "PIXEL(x, y)": pick(PIXELS),
               "AT(x, y)": "PIXEL(X + (x), Y + (y))"}
    fill = ""
    if chance.random() < 0.7:
        launch.local = pick([4, 8, 16, 32]), pick([1, 2, 4])
        launch.size = launch.local[0] * pick([2, 3, 5]), launch.local[1] * pick([1, 3, 9])
        defined["AT(x, y)"] = "tile[(LY + R + (y)) * W + LX + R + (x)]"
        fill = f"  local T tile[36 * 8];\n  {pick(FILLS)}\n  {pick(AFTER_FILLS)}\n"
    else:
        launch.size = pick([40, 64, 67, 131]), pick([1, 5, 40])
    if chance.random() < 0.7:
        launch.coarsening, launch.forwards = (1, pick([1, 1, 2])), 1
        launch.block, launch.width = pick([0, 8, 16, 32]), pick([0, 0, 1, 8, 32])
    body = [[pick(RARE_STATEMENTS if chance.random() < 0.05 else STATEMENTS)] for _ in range(chance.randint(1, 4))]
    macros = "".join(f"#define {name} {text}\n" for name, text in defined.items())
    return Kernel(launch, macros + OPENING + fill, body, CLOSING)
