"""Prints the spans of a profile, which must be JSON in Chrome's trace format."""

import json
import sys

with open(sys.argv[1]) as file:
    spans = [event for event in json.load(file) if event["ph"] == "X"]
for span in spans:
    assert span["ts"] > 0 and span["dur"] >= 0, span
    print(f"{span['cat']}: {span['name']} {span['args']}")
print("processes:", len({span["pid"] for span in spans}))
