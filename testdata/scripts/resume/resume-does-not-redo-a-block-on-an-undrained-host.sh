#!/bin/bash
# If always has undone a task that stands before its block, an unattended resume must not redo the block without that task.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - {name: Take out of the pool, shell: echo out >pool, delegate_to: localhost}
  - block:
    - {name: Upgrade, shell: cat pool >>upgrades}
    - {name: Check, command: test -e fixed}
    always:
    - {name: Put back in the pool, shell: echo in >pool, delegate_to: localhost}
Y
"$PLAYHEAD" run -c local -i web1, p.yml >out 2>&1; [ $? = 2 ] && [ "$(cat upgrades)" = out ] || exit 2
touch fixed; "$PLAYHEAD" resume >out 2>&1 </dev/null; echo "exit $?"
! grep -qx in upgrades || { echo "the host was upgraded while it was in the pool"; exit 1; }
