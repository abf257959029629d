#!/bin/bash
# A run that failed and was resumed is still listed with the time at which it began, and with all the time that it worked.
d=$(mktemp -d); cd "$d" || exit 2; export XDG_STATE_HOME=$d/state XDG_DATA_HOME=$d/data TMUX_TMPDIR=$d LC_ALL=C.UTF-8
trap 'rm -rf "$d"' EXIT
cat >p.yml <<'Y'
- hosts: localhost
  gather_facts: false
  tasks:
  - {name: long, command: sleep 6}
  - {name: check, command: test -e fixed}
Y
field() { "$PLAYHEAD" runs --ui json </dev/null | python3 -c 'import json, sys; print(json.loads(sys.stdin.readline())[sys.argv[1]])' "$1"; }
"$PLAYHEAD" run p.yml </dev/null >log 2>&1 && exit 2
began=$(field time) took=$(field duration_ns) || exit 2
touch fixed; "$PLAYHEAD" resume </dev/null >log 2>&1 || { cat log; exit 2; }
echo "before: began $began, took $took ns"; echo "after:  began $(field time), took $(field duration_ns) ns"
[ "$(field time | cut -c1-19)" = "${began:0:19}" ] && [ "$(field duration_ns)" -ge 6000000000 ]
