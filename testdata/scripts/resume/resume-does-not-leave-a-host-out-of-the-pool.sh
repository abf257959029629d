#!/bin/bash
# A task that read the play's hosts while one had failed must be done again once resume brings that host back, or resume must say so.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - {name: Check, shell: "test {{ inventory_hostname }} = web1 -o -e fixed"}
  - {name: Write the pool, copy: {content: "{{ ansible_play_hosts | join(' ') }}", dest: ./pool}, run_once: true, delegate_to: localhost}
Y
"$PLAYHEAD" run -c local -i web1,web2 p.yml >out 2>&1; [ $? = 2 ] || exit 2
touch fixed; "$PLAYHEAD" resume >out 2>&1 </dev/null || exit 0
cat out; grep -H . pool; grep -q web2 pool || grep -q 'Write the pool' out
