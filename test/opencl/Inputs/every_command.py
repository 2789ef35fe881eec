"""Gives the default device one command of each kind, and checks only that it takes them."""

import numpy as np
import pyopencl as cl

context = cl.Context(dev_type=cl.device_type.DEFAULT)
queue = cl.CommandQueue(context)
print(queue.device.name, "has doubles:", "cl_khr_fp64" in queue.device.extensions)
program = cl.Program(context, """
kernel void scale(read_only image2d_t in, write_only image2d_t out, global float *data) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, at) * (float)(data[at.x] * 0.5));
}""").build()
host = np.zeros((8, 8, 4), np.float32)
data = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)
source, target = (cl.image_from_array(context, host, 4, mode) for mode in "rw")
cl.enqueue_fill_buffer(queue, data, np.float32(1), 0, 64)
cl.enqueue_fill_image(queue, source, np.ones(4, np.float32), (1, 1), (2, 2))
program.scale(queue, (8, 8), None, source, target, data)
cl.enqueue_copy(queue, data, target, offset=0, origin=(1, 1), region=(4, 4))
cl.enqueue_map_buffer(queue, data, cl.map_flags.WRITE, 0, 4, np.float32)[0].base.release()
queue.finish()
print("finished")
