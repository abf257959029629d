#!/bin/bash
# A handler that a block's task notified must still run when resume goes back to the start of that block.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - block:
    - {name: Write the settings, copy: {content: new, dest: ./settings}, notify: Restart}
    - {name: Check, command: test -e fixed}
    always:
    - {name: Tidy, debug: {msg: tidy}}
  handlers:
  - {name: Restart, shell: echo done >>restarts}
Y
"$PLAYHEAD" run -c local -i web1, p.yml >out 2>&1; [ $? = 2 ] && [ -e settings ] && [ ! -e restarts ] || exit 2
touch fixed; "$PLAYHEAD" resume >out 2>&1 || { cat out; exit 2; }
[ -e restarts ] || { echo "resume ended with 0; the settings are new and the handler never ran"; exit 1; }
