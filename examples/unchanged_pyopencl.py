#!/usr/bin/python3
"""An ordinary PyOpenCL program, which knows nothing of krn. `./dev pyopencl` runs it on krn's OpenCL driver."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
"""


def main() -> None:
    n = 512
    context = cl.Context(dev_type=cl.device_type.DEFAULT)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    a, b = (cl.array.to_device(queue, np.random.rand(n, n).astype(np.float32)) for _ in range(2))
    c = cl.array.empty_like(a)

    event = cl.Program(context, SOURCE).build().matmul(queue, (n, n), None, a.data, b.data, c.data, np.int32(n))

    np.testing.assert_allclose(c.get(), a.get() @ b.get(), rtol=1e-4)
    milliseconds = (event.profile.end - event.profile.start) / 1e6
    print(f"{queue.device.platform.name} on {queue.device.name}: the product is right, and took {milliseconds:.2f} ms")


if __name__ == "__main__":
    main()
