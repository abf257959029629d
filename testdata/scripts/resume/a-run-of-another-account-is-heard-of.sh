#!/bin/bash
# A run that logs in as one account hears of a run that is at work there as another, and no longer once that has ended.
[ -n "$FLEET_DIR" ] || exec "$FLEET" web1 -- bash "$0"
d=$(mktemp -d); cd "$d" || exit 2; export LC_ALL=C.UTF-8
trap 'rm -rf "$d"' EXIT
echo '[{hosts: all, gather_facts: false, tasks: [{name: first, command: "true"}, {name: second, command: "true"}]}]' >p.yml
theirs() { XDG_STATE_HOME=$d/theirs "$PLAYHEAD" "$@"; }
ours() { XDG_STATE_HOME=$d/ours "$PLAYHEAD" run -i web1, -u app p.yml --exclusive; }
theirs run -i web1, -u deploy --become p.yml --detach --break second || exit 2
until theirs runs | grep -q paused; do sleep 0.1; done
ours >beside 2>&1
status=$?
echo continue | theirs attach --commands - || exit 2
cat beside
[ $status = 2 ] && grep -q 'run 1 of .* is at work on web1: p.yml' beside || exit 1
for _ in $(seq 50); do ours && exit; sleep 0.1; done
exit 1
