#!/bin/bash
# Usage: make.sh ARCHIVE. Packs what the `dyetest` and `dbt` on PATH write in four months of use.
set -euo pipefail
archive=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
export USER=metering DO_NOT_TRACK=1

# Prints what the webhook receives.
notify() {
    python - <<'PYTHON'
import http.server, subprocess, sys, threading

class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(200)
        self.end_headers()

threading.Thread(target=http.server.HTTPServer(("127.0.0.1", 28431), Receiver).serve_forever, daemon=True).start()
subprocess.run(["dyetest", "notify"], stdout=sys.stderr, check=True)
PYTHON
}

dyetest init sample
dyetest init meters --empty
mkdir saved meters/inbox
cp sample/dyetest.yml saved/
cd meters
cat >> dyetest.yml <<'YAML'
load:
  columns: {subscriber: Account}
  constants: {unit: m3}
notify:
  team: http://127.0.0.1:28431/events
YAML

# A file of each format. March has an index that can't be read, and in April a counter falls.
python - <<'PYTHON'
import csv, duckdb, openpyxl

def month(number, factor=1):
    rows = [
        [f"{n:05}", f"2026-{number:02}", "güney" if n % 2 else "north", (1000 * n + (20.5 + n) * number) * factor]
        for n in range(1, 13)
    ]
    return [["Account", "Period", "Region", "Index"], *rows]

def write(name, rows, encoding="utf-8", **dialect):
    with open(name, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)

def convert(name, rows):
    write("rows.csv", rows)
    duckdb.sql(f"copy (from read_csv('rows.csv', types = {{Account: varchar}})) to '{name}'")

write("inbox/1-january.csv", month(1))
book = openpyxl.Workbook()
for row in month(2):
    book.active.append(row)
book.save("inbox/2-february.xlsx")
march = [[*row[:3], str(row[3]).replace(".", ",")] for row in month(3)]
march[4][3] = "?"
write("inbox/3-march.csv", march, "windows-1252", delimiter=";")
convert("inbox/4-litres.jsonl", month(3, 1000))
april = month(4)
april[7][3] = 6900
convert("inbox/5-april.parquet", april)
PYTHON
rm rows.csv

dyetest load inbox/[1-4]*
dyetest withdraw 4-litres.jsonl --reason 'sent in litres'
dbt build --exclude-resource-type unit_test
notify
dyetest plan --sweep --max-faults 30 > ../saved/plan.yml
dyetest run --config ../saved/plan.yml --jobs 1 --out ../run
cp ../run/results.json ../saved/
dyetest load inbox/5*
dbt build --exclude-resource-type unit_test
dyetest release 5-april.parquet --line 7 --reason 'the meter was read twice'
dbt build --exclude-resource-type unit_test

dyetest profile inbox/1-january.csv --json > ../saved/profile.json
dyetest deliveries --json > ../saved/deliveries.json
dyetest status --json > ../saved/status.json
dyetest export ../saved/export.csv
dyetest export --what restatements ../saved/restatements.csv
# April's events stay unsent: only a copy delivers them.
cp -r . ../copy
(cd ../copy && notify > ../saved/unsent.json)

rm -rf target logs .user.yml
cd ..
tar --create --sort=name --owner=0 --group=0 --numeric-owner meters saved | xz -9e > "$archive"
