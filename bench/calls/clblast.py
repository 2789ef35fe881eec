"""CLBlast's routines, through its C interface. What follows a slash in a name tells the calls of one routine apart."""

import ctypes
from ctypes import c_double, c_float, c_size_t, c_void_p
from functools import partial

import numpy as np
import pyopencl as cl

from calls import Calls

LENGTH, SIDE, SMALL = 1 << 21, 1500, 700
ROW_MAJOR, PLAIN, TRANSPOSED, UPPER, LEFT, CORRELATE = 101, 111, 112, 121, 141, 151
Arguments = tuple[object, ...]


def sizes(*numbers: int) -> Arguments:
    return tuple(map(c_size_t, numbers))


def at(buffer: cl.Buffer, *step: int) -> Arguments:
    """A buffer, its offset and, unless it is packed, its increment or leading dimension."""
    return (c_void_p(buffer.int_ptr), *sizes(0, *step))


def routines(floats: list[cl.Buffer], doubles: list[cl.Buffer]) -> dict[str, Arguments]:
    a, b, c = floats
    one, zero, little = c_float(1), c_float(0), c_float(0.001)
    x, y, z, n = at(a, 1), at(b, 1), at(c, 1), c_size_t(LENGTH)

    def gemv(form: int, side: int) -> Arguments:
        return (ROW_MAJOR, form, *sizes(side, side), one, *at(a, side), *y, zero, *z)

    def product(side: int, buffers: list[cl.Buffer] = floats, number: type[c_float | c_double] = c_float) -> Arguments:
        return (number(1), *at(buffers[0], side), *at(buffers[1], side), number(0), *at(buffers[2], side))

    def gemm(form: int, side: int) -> Arguments:
        return (ROW_MAJOR, PLAIN, form, *sizes(side, side, side))

    window = sizes(3, 3, 1, 1, 1, 1, 1, 1)
    return {
        "Sswap": (n, *x, *y),
        "Sscal": (n, one, *x),
        "Scopy": (n, *x, *z),
        "Saxpy": (n, little, *x, *z),
        "Saxpy/odd": (*sizes(LENGTH - 3), little, *x, *z),
        "Sdot": (n, *at(c), *x, *y),
        "Ddot": (n, *at(doubles[2]), *at(doubles[0], 1), *at(doubles[1], 1)),
        "Snrm2": (n, *at(c), *x),
        "Sasum": (n, *at(c), *x),
        "iSamax": (n, *at(c), *x),
        "Shad": (n, one, *x, *y, zero, *z),
        "Sgemv": gemv(PLAIN, SIDE),
        "Sgemv/transposed": gemv(TRANSPOSED, SIDE),
        "Sgemv/round": gemv(PLAIN, 1536),
        "Sgemv/round_transposed": gemv(TRANSPOSED, 1536),
        "Sgbmv": (ROW_MAJOR, PLAIN, *sizes(SIDE, SIDE, 50, 50), one, *at(a, SIDE), *y, zero, *z),
        "Ssymv": (ROW_MAJOR, UPPER, *sizes(SIDE), one, *at(a, SIDE), *y, zero, *z),
        "Sspmv": (ROW_MAJOR, UPPER, *sizes(SIDE), one, *at(a), *y, zero, *z),
        "Sger": (ROW_MAJOR, *sizes(SIDE, SIDE), little, *x, *y, *at(c, SIDE)),
        "Ssyr": (ROW_MAJOR, UPPER, *sizes(SIDE), little, *x, *at(c, SIDE)),
        "Ssyr2": (ROW_MAJOR, UPPER, *sizes(SIDE), little, *x, *y, *at(c, SIDE)),
        "Sgemm": gemm(PLAIN, 900) + product(900),
        "Sgemm/transposed": gemm(TRANSPOSED, SMALL) + product(SMALL),
        "Sgemm/small": gemm(PLAIN, 200) + product(200),
        "Dgemm": gemm(PLAIN, SMALL) + product(SMALL, doubles, c_double),
        "Ssymm": (ROW_MAJOR, LEFT, UPPER, *sizes(SMALL, SMALL), *product(SMALL)),
        "Ssyrk": (ROW_MAJOR, UPPER, PLAIN, *sizes(SMALL, SMALL), one, *at(a, SMALL), zero, *at(c, SMALL)),
        "Somatcopy": (ROW_MAJOR, PLAIN, *sizes(SIDE, SIDE), little, *at(a, SIDE), *at(c, SIDE)),
        "Somatcopy/transposed": (ROW_MAJOR, TRANSPOSED, *sizes(SIDE, SIDE), little, *at(a, SIDE), *at(c, SIDE)),
        "Sim2col": (CORRELATE, *sizes(16, 128, 128), *window, *at(a), *at(c)),
        "Sconvgemm": (CORRELATE, *sizes(16, 64, 64), *window, *sizes(32, 4), *at(a), *at(b), *at(c)),
    }


def calls() -> Calls:
    library = ctypes.CDLL("libclblast.so.1")
    context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU)[:1])
    queue = cl.CommandQueue(context)
    values = np.random.default_rng(0).random(2 * LENGTH) / 100
    buffers = [[cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values.astype(kind)) for _ in range(3)]
               for kind in (np.float32, np.float64)]

    def run(routine: str, arguments: Arguments, _keep_alive: object) -> None:
        if status := library["CLBlast" + routine](*arguments, ctypes.byref(c_void_p(queue.int_ptr)), None):
            raise SystemExit(f"{routine} gave status {status}")
        queue.finish()

    return {name: partial(run, name.partition("/")[0], each, (context, buffers))
            for name, each in routines(*buffers).items()}
