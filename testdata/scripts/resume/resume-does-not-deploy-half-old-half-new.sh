#!/bin/bash
# If a template or a variable that finished tasks read has changed, resume must do those tasks again, or ask. It must not end well
# with one host on the old settings and another on the new.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
mkdir group_vars; echo 'release: 1' >group_vars/all.yml; echo 'old {{ release }}' >settings.j2
cat >p.yml <<'Y'
- hosts: all
  serial: 1
  gather_facts: false
  tasks:
  - {name: Write the settings, template: {src: settings.j2, dest: "./settings-{{ inventory_hostname }}"}}
  - {name: Check, shell: "test {{ inventory_hostname }} != web2 -o -e fixed"}
  - {name: Switch, copy: {content: "{{ release }}", dest: "./current-{{ inventory_hostname }}"}}
Y
"$PLAYHEAD" run -c local -i web1,web2,web3 p.yml >out 2>&1; [ $? = 2 ] || exit 2
touch fixed; echo 'release: 2' >group_vars/all.yml; echo 'new {{ release }}' >settings.j2
"$PLAYHEAD" resume >out 2>&1 </dev/null || exit 0
grep . settings-* current-*; [ "$(sort -u settings-* | wc -l)" = 1 ]
