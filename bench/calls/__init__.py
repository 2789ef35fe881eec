"""Calls of libraries that bring their own OpenCL kernels. Each module's `calls()` opens the first CPU device."""

from collections.abc import Callable

# By name. Each call returns when its kernels have finished.
Calls = dict[str, Callable[[], object]]
