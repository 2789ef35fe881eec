"""Fails if a loop in the PTX on standard input has two entries. The PTX must hold one function."""

import re
import sys


def read_graph(ptx):
    successors, block = {"entry": set()}, "entry"
    for number, line in enumerate(ptx.splitlines()):
        if label := re.match(r"(\$L\w+):", line):
            successors[block].add(label[1])
            block = label[1]
        elif jump := re.match(r"\s*(@\S+\s+)?(?:bra\S*\s+(\S+)|ret);", line):
            successors[block] |= {name for name in (jump[2], jump[1] and number) if name}
            block = number
        successors.setdefault(block, set())
    return successors


def reachable(successors, without=None):
    found, pending = set(), ["entry"]
    while pending:
        block = pending.pop()
        if block != without and block not in found:
            found.add(block)
            pending += successors[block]
    return found


def visit(successors, block, path, done):
    """An edge back to a block on the path closes a loop, which must be out of reach without that block."""
    for target in successors[block]:
        if target in path and block in reachable(successors, without=target):
            sys.exit(f"the loop at {target} has another entry")
        if target not in path and target not in done:
            visit(successors, target, path | {target}, done)
    done.add(block)


visit(read_graph(sys.stdin.read()), "entry", {"entry"}, set())
