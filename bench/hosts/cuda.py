"""Runs a workload's OpenCL C text as CUDA C++, through NVRTC and the CUDA driver API."""

import ctypes as c
import ctypes.util
import re
import statistics
import time

from .launch import HostError, Launch, Local, Times, Value

COMPUTE_CAPABILITY = 75, 76
PRELUDE = r"""
typedef unsigned int uint; typedef unsigned char uchar; typedef unsigned long ulong;
#define INFINITY __int_as_float(0x7f800000)
#define M_SQRT1_2_F 0.70710678f
#define AXIS(v, d) ((d) == 0 ? v.x : (d) == 1 ? v.y : v.z)
#define get_local_id(d) AXIS(threadIdx, d)
#define get_local_size(d) AXIS(blockDim, d)
#define get_group_id(d) AXIS(blockIdx, d)
#define get_global_size(d) (AXIS(gridDim, d) * get_local_size(d))
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define barrier(flags) __syncthreads()
#define atomic_inc(p) atomicAdd(p, 1u)
#define clamp(v, low, high) min(max(v, low), high)
__device__ float3 xyz(float4 v) { return {v.x, v.y, v.z}; }
__device__ float4 join(float3 v, float w) { return {v.x, v.y, v.z, w}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ void operator+=(float3 &a, float3 b) { a.x += b.x; a.y += b.y; a.z += b.z; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
"""
REWRITES = [  # enough for the scoreboard's kernels, no more
    (r"//.*|#pragma OPENCL.*", ""),
    (r", local (\w+) \*(\w+)\) \{", r") { extern __shared__ \1 \2[];"),
    (r"\bkernel void", 'extern "C" __global__ void'),
    (r"\bglobal ", ""),
    (r"\bconstant (\w+) \*", r"const \1 *__restrict__ "),
    (r"\blocal ", "__shared__ "),
    (r"([\w\[\]]+)\.xyz", r"xyz(\1)"),
    (r"(float3 .*) = 0\.0f;", r"\1 = {};"),
    (r"\(float4\)\(", "join("),
]
BLOCK_SHAPES: dict[int, list[tuple[int, ...]]] = {
    1: [(128,), (256,), (512,)], 2: [(16, 16), (32, 8), (256, 1)], 3: [(32, 4, 2), (64, 4, 1)]}


def _call(library: c.CDLL, name: str, *args: object) -> None:
    if status := getattr(library, name)(*args):
        raise HostError(f"{name}: {status}")


class Nvrtc:
    def __init__(self) -> None:
        self.lib = c.CDLL(ctypes.util.find_library("nvrtc") or "/usr/local/cuda/lib64/libnvrtc.so")

    def compile(self, source: bytes, architecture: str) -> bytes:
        text = source.decode()
        for pattern, replacement in REWRITES:
            text = re.sub(pattern, replacement, text)
        program, size = c.c_void_p(), c.c_size_t()
        _call(self.lib, "nvrtcCreateProgram", c.byref(program), (PRELUDE + text).encode(), None, 0, None, None)
        options = (c.c_char_p * 2)(b"-default-device", f"-arch={architecture}".encode())
        if self.lib.nvrtcCompileProgram(program, len(options), options):
            _call(self.lib, "nvrtcGetProgramLogSize", program, c.byref(size))
            log = c.create_string_buffer(size.value)
            _call(self.lib, "nvrtcGetProgramLog", program, log)
            raise HostError("nvrtcCompileProgram: " + log.value.decode(errors="replace"))
        _call(self.lib, "nvrtcGetCUBINSize", program, c.byref(size))
        cubin = c.create_string_buffer(size.value)
        _call(self.lib, "nvrtcGetCUBIN", program, cubin)
        return cubin.raw


class CudaHost:
    """The first GPU. CUDA suggests no block shape, so the best of a few usual ones counts."""

    def __init__(self) -> None:
        self.lib, self.nvrtc = c.CDLL("libcuda.so.1"), Nvrtc()
        self._call("cuInit", 0)
        self._call("cuCtxSetCurrent", self._create("cuDevicePrimaryCtxRetain", 0))
        self.architecture = "sm_"
        for attribute in COMPUTE_CAPABILITY:
            self.architecture += str(self._create("cuDeviceGetAttribute", attribute, 0).value or 0)
        self.start, self.end = self._create("cuEventCreate", 0), self._create("cuEventCreate", 0)

    def _call(self, name: str, *args: object) -> None:
        _call(self.lib, name, *args)

    def _create(self, name: str, *args: object) -> c.c_void_p:
        result = c.c_void_p()
        self._call(name, c.byref(result), *args)
        return result

    def load_source(self, source: bytes) -> c.c_void_p:
        return self._create("cuModuleLoadData", self.nvrtc.compile(source, self.architecture))

    def run(self, module: c.c_void_p, launch: Launch, repeat: int = 1) -> Times:
        """Launches `repeat` times in each shape, and leaves the buffers' final contents in launch.args."""
        kernel = self._create("cuModuleGetFunction", module, launch.kernel.encode())
        addresses, buffers, shared_bytes = [], [], 0
        for arg in launch.args:
            if isinstance(arg, Local):
                shared_bytes += arg.nbytes
            elif isinstance(arg, Value):
                addresses.append(arg.data.ctypes.data)
            else:
                buffer = self._create("cuMemAlloc_v2", c.c_size_t(arg.nbytes))
                self._call("cuMemcpyHtoD_v2", buffer, c.c_void_p(arg.ctypes.data), c.c_size_t(arg.nbytes))
                buffers.append((buffer, arg))
                addresses.append(c.addressof(buffer))
        parameters, results = (c.c_void_p * len(addresses))(*addresses), []
        for shape in [launch.local_size] if launch.local_size else BLOCK_SHAPES[len(launch.global_size)]:
            block = (*shape, 1, 1)[:3]
            grid = [total // part for total, part in zip((*launch.global_size, 1, 1), block)]
            results.append(self._time((kernel, *grid, *block, shared_bytes, None, parameters, None), repeat))
        for buffer, array in buffers:
            self._call("cuMemcpyDtoH_v2", c.c_void_p(array.ctypes.data), buffer, c.c_size_t(array.nbytes))
            self._call("cuMemFree_v2", buffer)
        return min(results, key=lambda times: statistics.median(times.device_ms))

    def _time(self, arguments: tuple[object, ...], repeat: int) -> Times:
        times, elapsed = Times(), c.c_float()
        for _ in range(repeat):
            started = time.perf_counter()
            self._call("cuEventRecord", self.start, None)
            self._call("cuLaunchKernel", *arguments)
            self._call("cuEventRecord", self.end, None)
            self._call("cuEventSynchronize", self.end)
            times.launch_ms.append((time.perf_counter() - started) * 1e3)
            self._call("cuEventElapsedTime", c.byref(elapsed), self.start, self.end)
            times.device_ms.append(elapsed.value)
        return times
