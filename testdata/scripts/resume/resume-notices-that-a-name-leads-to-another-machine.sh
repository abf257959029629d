#!/bin/bash
# If a host's address has changed, resume must not take the old machine's finished tasks and facts for the new one's and end well.
[ -n "$FLEET_DIR" ] || exec "$FLEET" old fresh -- bash "$0"
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  tasks:
  - {name: Harden, copy: {content: done, dest: /etc/hardened}}
  - {name: Check, assert: {that: "'fixed' is exists"}}
  - {name: Listen, copy: {content: "{{ ansible_facts.hostname }}", dest: /etc/listen}}
Y
echo app ansible_host=old >hosts; "$PLAYHEAD" run -i hosts p.yml >out 2>&1; [ $? = 2 ] || exit 2
echo app ansible_host=fresh >hosts; touch fixed; "$PLAYHEAD" resume >out 2>&1 </dev/null || exit 0
ssh fresh 'grep -H . /etc/listen /etc/hardened; [ ! -e /etc/listen ] || { [ -e /etc/hardened ] && grep -q fresh /etc/listen; }' || exit 1
