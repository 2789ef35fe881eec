"""Writes one element past a buffer, which its allocation has room for."""

import pyopencl as cl

context = cl.Context(dev_type=cl.device_type.DEFAULT)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void clear(global int *data) {\n  data[get_global_id(0)] = 0;\n}").build()
data = cl.Buffer(context, cl.mem_flags.READ_WRITE, 40)
program.clear(queue, (11,), None, data)
queue.finish()
