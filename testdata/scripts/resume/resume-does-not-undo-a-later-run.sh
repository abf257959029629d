#!/bin/bash
# With nobody to ask, resume must not take up an old run and undo what a later run of the same playbook did on the same hosts.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - {name: Check, command: test -e fixed}
  - {name: Switch, copy: {content: "{{ release }}", dest: ./current}}
Y
"$PLAYHEAD" run -c local -i web1, p.yml -e release=1 >out 2>&1; [ $? = 2 ] || exit 2
touch fixed; "$PLAYHEAD" run -c local -i web1, p.yml -e release=2 >out 2>&1 || exit 2
"$PLAYHEAD" resume >out 2>&1 </dev/null; echo "exit $?"; cat out
[ "$(cat current)" = 2 ] || { echo "release 2 was replaced by release $(cat current)"; exit 1; }
