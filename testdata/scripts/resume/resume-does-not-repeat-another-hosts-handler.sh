#!/bin/bash
# A host that has finished must not run its handler again because a resumed host notifies the same handler.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - {name: Check, shell: "test {{ inventory_hostname }} = web1 -o -e fixed"}
  - {name: Write the settings, copy: {content: new, dest: "./settings-{{ inventory_hostname }}"}, notify: Reboot}
  handlers:
  - {name: Reboot, shell: "echo {{ inventory_hostname }} >>reboots"}
Y
"$PLAYHEAD" run -c local -i web1,web2 p.yml >out 2>&1; [ $? = 2 ] && [ "$(cat reboots)" = web1 ] || exit 2
touch fixed; "$PLAYHEAD" resume >out 2>&1 || { cat out; exit 2; }
sort reboots | uniq -c; [ "$(sort reboots | xargs)" = "web1 web2" ]
