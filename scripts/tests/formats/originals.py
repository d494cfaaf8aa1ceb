"""Usage: originals.py SAMPLE EMPTY FILE. Packs what release 0.1.0's `init` and `init --empty` wrote to two folders."""

import gzip
import json
import sys
from pathlib import Path


def texts(folder):
    files = (file for pattern in ("*.yml", "*/**/*") for file in Path(folder).glob(pattern) if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text(encoding="utf-8") for file in files}


sample, empty = texts(sys.argv[1]), texts(sys.argv[2])
record = {"version": "0.1.0", "files": sample, "if_empty": dict(empty.items() - sample.items())}
Path(sys.argv[3]).write_bytes(gzip.compress(json.dumps(record, sort_keys=True).encode(), mtime=0))
