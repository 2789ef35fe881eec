"""Runs the commands in a page's `console` blocks, and compares what they print with the page.

`...` matches any text. `cat` of a file that does not exist yet makes the file, as the reader would.
"""

import doctest
import re
import subprocess
import sys
from pathlib import Path

blocks = re.findall(r"^```console\n(.*?)^```$", Path(sys.argv[1]).read_text(), re.MULTILINE | re.DOTALL)
steps = [step.split("\n", 1) for block in blocks for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
assert steps, "the page has no commands"
for command, shown in steps:
    if command.startswith("cat ") and not Path(command[4:]).exists():
        Path(command[4:]).write_text(shown)
    printed = subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), f"$ {command}\n{printed}"
