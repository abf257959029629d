#!/bin/bash
# An edit to a file that include_vars read, or to the list that an include loops over, must be picked up by resume, or make it ask.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
mkdir group_vars; echo 'sites: [shop]' >group_vars/all.yml; echo 'port: 80' >ports.yml
cat >site.yml <<'Y'
- {name: Check, command: test -e fixed}
- {name: Write the site, copy: {content: "{{ port }}", dest: "./site-{{ item }}"}}
Y
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - include_vars: ports.yml
  - {include_tasks: site.yml, loop: "{{ sites }}"}
Y
"$PLAYHEAD" run -c local -i web1, p.yml >out 2>&1; [ $? = 2 ] || exit 2
touch fixed; echo 'sites: [store]' >group_vars/all.yml; echo 'port: 8080' >ports.yml
"$PLAYHEAD" resume >out 2>&1 </dev/null || exit 0
grep -H . site-*; [ "$(cat site-store 2>/dev/null)" = 8080 ]
