"""What a workload is, and helpers for making its inputs and checking its result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from hosts.launch import Array, Launch, Value

rng = np.random.default_rng(1)
INTEGER_POISON = 0x5A5A5A5A


@dataclass
class Workload:
    """A launch that gives the same output however often it runs."""

    launch: Launch
    output: int  # the argument that holds the result
    is_right: Callable[[Array], bool]  # may look at a sample only
    work: tuple[float, str] = (0, "")  # the bytes ("B") or operations ("op") of a launch, to compare with the peak

    @property
    def result(self) -> Array:
        result = self.launch.args[self.output]
        assert isinstance(result, np.ndarray)
        return result

    def accepts(self, result: Array) -> bool:
        unwritten = np.isnan(result) if result.dtype.kind == "f" else result == np.int64(INTEGER_POISON)
        return not unwritten.any() and self.is_right(result)


Maker = Callable[[bool], Workload]  # given True, it picks a size that fills a data-centre GPU


def i32(value: int) -> Value:
    return Value(np.array(value, "i4"))


def u32(value: int) -> Value:
    return Value(np.array(value, "u4"))


def f32(value: float) -> Value:
    return Value(np.array(value, "f4"))


def floats(*shape: int, low: float = 0.0, high: float = 1.0) -> Array:
    return rng.random(shape, "f4") * np.float32(high - low) + np.float32(low)


def integers(shape: int | tuple[int, ...], low: int, high: int, dtype: str = "i4") -> Array:
    values: Array = rng.integers(low, high, shape, np.dtype(dtype))
    return values


def poisoned(shape: int | tuple[int, ...], dtype: str = "f4") -> Array:
    return np.full(shape, np.nan if dtype[0] == "f" else np.array(INTEGER_POISON).astype(dtype), dtype)


def close(got: Array, want: Array, tolerance: float = 1e-4) -> bool:
    return bool(np.abs(got - want).max() <= tolerance * np.abs(want).max())


def sample(count: int, size: int = 4096) -> Array:
    """Indices below `count`, with the first and the last among them."""
    return np.concatenate([np.array([0, count - 1]), rng.integers(0, count, size)])
