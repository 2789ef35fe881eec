"""Every link between the project's pages, and every path in the tree that they quote, leads somewhere."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
folders = "|".join(path.parent.name for path in root.glob("*/CMakeLists.txt"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


broken = []
for page in [*root.glob("*.md"), *root.glob("docs/*.md")]:
    text = page.read_text()
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {file}#{anchor}")
    broken += [f"{page.name}: {path}" for path in re.findall(rf"`((?:{folders})/[a-z0-9_./-]*)`", text)
               if not (root / path).exists()]
assert not broken, "\n".join(broken)
