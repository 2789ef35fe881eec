#!/usr/bin/env python3
"""Derives the library's approximations: `./coefficients.py > coefficients.clcpp`, then format the result.

Each is the polynomial or ratio of polynomials with the least worst error, found by Lawson's reweighting of least
squares. Coefficients are rounded one at a time, and the later ones fitted again to make up for it.
"""

import itertools
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, getcontext
from functools import cache

getcontext().prec = 90
Real = Decimal
Function = Callable[[Real], Real]
ONE, HALF, LN2 = Real(1), Real("0.5"), Real(2).ln()


def series(first: Real, ratio: Callable[[int], Real]) -> Real:
    """The sum of terms of which the kth is ratio(k) times the one before."""
    total = term = first
    for k in itertools.count(1):
        term *= ratio(k)
        if total + term == total:
            break
        total += term
    return total


def atan_ratio(z: Real) -> Real:
    """atan(x) / x, where z = x^2. The next four are of the same kind."""
    return series(1 / (1 + z), lambda k: 2 * k * z / ((2 * k + 1) * (1 + z)))


def asin_ratio(z: Real) -> Real:
    return series(ONE, lambda k: z * (2 * k - 1) ** 2 / (2 * k * (2 * k + 1)))


def atanh_ratio(z: Real) -> Real:
    return series(ONE, lambda k: z * (2 * k - 1) / (2 * k + 1))


def sin_ratio(z: Real) -> Real:
    return series(ONE, lambda k: -z / (2 * k * (2 * k + 1)))


def erf_ratio(z: Real) -> Real:
    return series(2 / PI.sqrt(), lambda k: 2 * z / (2 * k + 1)) * (-z).exp()


PI = 4 * atan_ratio(ONE)


def cosine(z: Real) -> Real:
    return series(ONE, lambda k: -z / (2 * k * (2 * k - 1)))


def scaled_erfc(x: Real) -> Real:
    """erfc(x) exp(x^2)"""
    if x < 6:
        return (1 - x * erf_ratio(x * x)) * (x * x).exp()
    fraction = x
    for k in range(200, 0, -1):
        fraction = x + k * HALF / fraction
    return 1 / (fraction * PI.sqrt())


def gamma(x: Real) -> Real:
    """By the series of the incomplete function, up to a point beyond which the integrand is negligible."""
    end = 2 * x + 150
    return series(1 / x, lambda k: end / (x + k)) * (x * end.ln() - end).exp()


def stirling(t: Real) -> Real:
    x = 1 / t
    return gamma(x) / ((x - HALF) * x.ln() - x).exp()


def rounded(x: Real, kind: str) -> Real:
    return Real(struct.unpack("f", struct.pack("f", x))[0] if kind == "float" else float(x))


def erfc_factor(kind: str) -> Function:
    """What is left of erfc(x) beside 2^(-c x^2), where c is log2(e) as that type has it."""
    return lambda x: scaled_erfc(x) * (x * x * (rounded(1 / LN2, kind) * LN2 - 1)).exp()


@dataclass
class Fit:
    """f(x) = known(x) + x^power P(x) / Q(x) on [low, high], where P has `terms` terms and Q(0) is 1."""

    name: str
    kind: str
    f: Function
    low: float
    high: float
    terms: int
    known: Function = lambda _: ONE
    power: int = 1
    divisor_terms: int = 0
    first: Real | None = None


def dot(a: list[Real], b: list[Real]) -> Real:
    return sum((x * y for x, y in zip(a, b)), Real(0))


def least_squares(columns: list[list[Real]], wanted: list[Real]) -> list[Real]:
    rows = [[dot(a, b) for b in [*columns, wanted]] for a in columns]
    for i, _ in enumerate(rows):
        pivot = [x / rows[i][i] for x in rows[i]]
        rows = [pivot if j == i else [x - row[i] * p for x, p in zip(row, pivot)] for j, row in enumerate(rows)]
    return [row[-1] for row in rows]


def solve(fit: Fit) -> tuple[list[Real], Real]:
    """Gives P's coefficients, then Q's after the first, and the worst relative error."""
    count = 8 * (fit.terms + fit.divisor_terms) + 40
    places = [(1 - math.cos(math.pi * (i + 0.5) / count)) / 2 for i in range(count)]
    xs = [Real(fit.low + (fit.high - fit.low) * place) for place in places]
    f = cache(fit.f)
    goal = [(f(x) - fit.known(x)) / f(x) for x in xs]
    columns = [[x ** (fit.power + k) / f(x) for x in xs] for k in range(fit.terms)]
    columns += [[-g * x ** (k + 1) for x, g in zip(xs, goal)] for k in range(fit.divisor_terms)]
    weights, divisors, errors = [ONE] * count, [ONE] * count, goal
    fixed = [] if fit.first is None else [fit.first]
    for turn in itertools.count():
        scales = [w.sqrt() / q for w, q in zip(weights, divisors)]
        rest = [s * (g - dot(fixed, list(row))) for s, g, row in zip(scales, goal, zip(*columns))]
        free = least_squares([[s * x for s, x in zip(scales, c)] for c in columns[len(fixed):]], rest)
        found = fixed + free
        divisors = [1 + dot(found[fit.terms:], [x ** (k + 1) for k in range(fit.divisor_terms)]) for x in xs]
        errors = [abs((g - dot(found, list(row))) / q) for g, row, q in zip(goal, zip(*columns), divisors)]
        if not free:
            break
        worst = max(errors)
        weights = [w * e / worst + Real("1e-6") for w, e in zip(weights, errors)] if turn > 3 else weights
        weights = [w / top for top in [max(weights)] for w in weights]
        if turn >= 20 and (fit.kind == "double" or turn % 6 == 0):
            fixed.append(rounded(free[0], fit.kind))
    return fixed, max(errors)


def literals(values: list[Real]) -> str:
    return ", ".join(float(value).hex().replace("0000000p", "p") for value in values)


def show(fit: Fit) -> None:
    found, error = solve(fit)
    body = f"polynomial(x, {literals(found[:fit.terms])})"
    if fit.divisor_terms:
        body = f"quickDivide({body}, polynomial(x, 1, {literals(found[fit.terms:])}))"
    print(f"\n/// On [{fit.low:.4g}, {fit.high:.4g}], for a relative error of 2^{math.log2(error):.1f}.")
    print(f"INLINE {fit.kind} {fit.name}({fit.kind} x) {{ return {body}; }}")


def fits() -> list[Fit]:
    def both(name: str, f: Function, low: float, high: float, terms: tuple[int, int],
             known: Function = lambda _: ONE, power: int = 1) -> list[Fit]:
        return [Fit(name, kind, f, low, high, n, known, power) for kind, n in zip(("float", "double"), terms)]

    def zero(_: Real) -> Real:
        return Real(0)

    squared = (3 - 2 * math.sqrt(2)) ** 2
    return [
        *both("exp2Tail", lambda x: (x * LN2).exp(), -0.5, 0.5, (5, 11)),
        *both("expm1Tail", lambda x: x.exp() - 1, -0.347, 0.347, (5, 11), lambda x: x, 2),
        Fit("logTail", "float", lambda x: (1 + x).ln(), math.sqrt(0.5) - 1, math.sqrt(2) - 1, 8, lambda x: x, 2),
        Fit("atanhTail", "double", lambda z: 2 * atanh_ratio(z), 0, squared, 7, lambda _: Real(2)),
        Fit("preciseLogTail", "float", lambda z: 2 / LN2 * atanh_ratio(z), 0, squared, 3, lambda _: 2 / LN2),
        Fit("preciseLogTail", "double", lambda z: 2 / LN2 * atanh_ratio(z), 0, squared, 7,
            lambda z: 2 / LN2 * (1 + z / 3), 2),
        *both("sinTail", sin_ratio, 0, 2.49, (4, 8)),
        *both("cosTail", cosine, 0, 0.63, (4, 6)),
        *both("atanTail", atan_ratio, 0, 1, (8, 19)),
        *both("asinTail", asin_ratio, 0, 0.25, (5, 12)),
        Fit("erfcFactor", "float", erfc_factor("float"), 0, 10.1, 5, zero, 0, 5, ONE),
        Fit("erfcFactor", "double", erfc_factor("double"), 0, 27.3, 10, zero, 0, 10, ONE),
        Fit("erfRatio", "float", erf_ratio, 0, 3.92**2, 6, zero, 0, 5),
        Fit("erfRatio", "double", erf_ratio, 0, 1, 12, zero, 0),
        Fit("stirlingFactor", "double", stirling, 1 / 200, 2, 10, zero, 0, 9),
        Fit("inverseGammaTail", "double", lambda x: 1 / gamma(1 + x), -0.5, 0.5, 15),
    ]


if __name__ == "__main__":
    print("// Written by coefficients.py, which says what each of these approximates.")
    for each in fits():
        show(each)
