"""Runs a module whose kernel stores its specialisation constants: built, linked, and from its binary."""

import ctypes
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.Context(dev_type=cl.device_type.DEFAULT)
queue = cl.CommandQueue(context)
loader = ctypes.CDLL("libOpenCL.so.1")


def make(constants):
    with open(sys.argv[1], "rb") as file:
        program = cl.Program(context, file.read())
    for number, value in constants.items():
        print("set:", loader.clSetProgramSpecializationConstant(
            ctypes.c_void_p(program.int_ptr), number, ctypes.c_size_t(ctypes.sizeof(value)), ctypes.byref(value)))
    return program


def run(program):
    out = cl.array.empty(queue, 1, np.int64)
    program.store(queue, (1,), None, out.data)
    print("stored:", out.get()[0])


run(make({}).build())
built = make({1: ctypes.c_int64(5 << 32)}).build()
run(built)
run(cl.Program(context, context.devices, built.binaries).build())
run(cl.link_program(context, [make({2: ctypes.c_bool(False)}).compile()]))
make({1: ctypes.c_int32(0), 3: ctypes.c_int64(0)})
