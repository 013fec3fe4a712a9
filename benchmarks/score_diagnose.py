"""Score `nodemend diagnose` on a folder of labelled logs.

The folder holds index.jsonl, a line for each log: {"file": NAME, "cause": AREA or "none", "decidable": true or false}.
Exits 1 when fewer than 95% of the decidable cases are right, or on any false alarm or wrong certainty.
"""

import argparse
import json
import sys
from pathlib import Path

from nodemend.diagnose import diagnose

TARGET = 0.95


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    if not (corpus / "index.jsonl").is_file():
        parser.error(f"{corpus} has no index.jsonl")
    cases = [json.loads(line) for line in (corpus / "index.jsonl").read_text().splitlines() if line.strip()]

    decidable = right = false_alarms = wrongly_certain = 0
    for case in cases:
        causes = diagnose([str(corpus / case["file"])]).causes
        if case["cause"] == "none":
            correct = not any(cause.firm for cause in causes)
            false_alarms += not correct
        else:
            correct = bool(causes) and causes[0].area == case["cause"]
        if case["decidable"]:
            decidable += 1
            right += correct
        else:
            wrongly_certain += any(cause.confidence == "certain" and cause.area != case["cause"] for cause in causes)
        if not correct:
            found = ", ".join(f"{cause.area} ({cause.confidence})" for cause in causes) or "none"
            kind = "wrong" if case["decidable"] else "undecidable"
            print(f"{kind:<12}{case['file']}: labelled {case['cause']}, found {found}")

    print(f"right first cause: {right} of {decidable} decidable cases")
    print(f"likely or certain cause in a log labelled none: {false_alarms}")
    print(f"wrong certain cause in an undecidable log: {wrongly_certain}")
    return int(right < TARGET * decidable or bool(false_alarms or wrongly_certain))


if __name__ == "__main__":
    sys.exit(main())
