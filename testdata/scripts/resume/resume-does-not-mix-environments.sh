#!/bin/bash
# A run that read a variable of the environment must not go on, from a new terminal, with another value and end well.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  vars: {release: "{{ lookup('env', 'RELEASE') | default('latest', true) }}"}
  tasks:
  - {name: Unpack, copy: {content: "{{ release }}", dest: ./unpacked}}
  - {name: Check, command: test -e fixed}
  - {name: Switch, copy: {content: "{{ release }}", dest: ./current}}
Y
RELEASE=1.4 "$PLAYHEAD" run -c local -i web1, p.yml >out 2>&1; [ $? = 2 ] || exit 2
touch fixed; env -u RELEASE "$PLAYHEAD" resume >out 2>&1 </dev/null || exit 0
grep . unpacked current; [ "$(cat current)" = 1.4 ]
