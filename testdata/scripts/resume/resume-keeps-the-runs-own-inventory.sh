#!/bin/bash
# A resumed run must use its own ANSIBLE_* variables, or refuse. Those of the shell that resumes it must not send it to other hosts.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
echo stage1 >staging; echo prod1 >production
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - {name: Check, command: test -e fixed}
  - {name: Wipe the test data, copy: {content: "", dest: "./wiped-{{ inventory_hostname }}"}}
Y
ANSIBLE_INVENTORY=staging "$PLAYHEAD" run -c local p.yml >out 2>&1; [ $? = 2 ] || exit 2
touch fixed; ANSIBLE_INVENTORY=production "$PLAYHEAD" resume >out 2>&1 </dev/null; echo "exit $?"; cat out
[ ! -e wiped-prod1 ] || { echo "the run on staging went on in production"; exit 1; }
