"""Prints each OpenCL platform, and the types of its devices."""

import pyopencl as cl

print({platform.name: ["GPU" if device.type & cl.device_type.GPU else "CPU" for device in platform.get_devices()]
       for platform in cl.get_platforms()})
