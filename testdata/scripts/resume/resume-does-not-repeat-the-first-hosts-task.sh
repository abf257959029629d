#!/bin/bash
# A task for "the first host still in the play" was done by the second host, since the first had failed. A resume must not
# silently do it again on the first. It may skip it, stop before it, or warn.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state TMUX_TMPDIR=$d LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - shell: test {{ inventory_hostname }} != web1 -o -e fixed
  - name: Migrate
    shell: echo {{ inventory_hostname }} >>migrations
    when: inventory_hostname == ansible_play_hosts[0]
Y
"$PLAYHEAD" run -i web1,web2 -c local p.yml >first 2>&1
[ "$(cat migrations)" = web2 ] || { cat first; exit 2; }
touch fixed
"$PLAYHEAD" resume >out 2>err
[ "$(wc -l <migrations)" = 1 ] && exit 0
grep -qi 'migrate\|ansible_play_hosts\|p\.yml:[567]' err && exit 0
echo "the migration ran on: $(xargs <migrations), and nothing was said"; exit 1
