"""Runs and plans play.yml in the working directory, and holds one host's arrows at one task against where it went.

  arrows.py goes TASK HOST      the run sends it to db1, so the plan must allow for that
  arrows.py stays TASK HOST     the run does not, so the plan must not be sure of db1

The status is 1 if the plan is wrong, and 2 if the run is not as the case expects or there is no plan.
"""

import json
import os
import subprocess
import sys


def playhead(*command):
    done = subprocess.run([os.environ["PLAYHEAD"], *command, "-i", "hosts", "play.yml", "--ui", "json"], stdout=subprocess.PIPE)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


def is_the_task(title):
    return title.split(" : ")[-1] == task


expected, task, host = sys.argv[1:]
_, run = playhead("run", "--no-record")
status, plan = playhead("plan")
if status != 0:
    sys.exit(2)

results = [e for e in run if e["type"] == "result" and is_the_task(e.get("task", "")) and e["host"] == host]
went = {e["delegate"] or host for e in results if e["status"] != "skipped"}
rows = {row["id"] for e in plan for row in e.get("rows", []) if is_the_task(row.get("name", ""))}
arrows = [a for e in plan if e["type"] == "forecast" and e["row"] in rows for a in e.get("arrows", []) if host in a["hosts"]]
print("the run went to", went, "and the plan's arrows are", arrows)

if expected == "goes":
    if went != {"db1"}:
        sys.exit(2)
    sys.exit(0 if any(a.get("delegate") in ("db1", None) for a in arrows) else 1)
if "db1" in went or not any(e["type"] == "recap" for e in run):
    sys.exit(2)
sys.exit(1 if any(a.get("delegate") == "db1" and not a.get("maybe") for a in arrows) else 0)
