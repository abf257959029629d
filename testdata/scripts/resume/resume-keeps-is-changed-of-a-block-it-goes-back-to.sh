#!/bin/bash
# A task under "when: x is changed" that failed in a block must not be skipped because resume goes back to the start of that block,
# where the task that registered x now finds nothing to change. Resume must run it, or stop.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  tasks:
  - block:
    - {name: Write the schema, copy: {content: new, dest: ./schema}, register: schema}
    - {name: Migrate, shell: test -e fixed && echo done >>migrations, when: schema is changed}
    always:
    - {name: Tidy, debug: {msg: tidy}}
Y
"$PLAYHEAD" run -c local -i web1, p.yml >out 2>&1; [ $? = 2 ] && [ -e schema ] && [ ! -e migrations ] || exit 2
touch fixed; "$PLAYHEAD" resume >out 2>&1 </dev/null; status=$?; cat out
[ $status = 99 ] && exit 0
[ $status = 0 ] || exit 2
[ -e migrations ] || { echo "resume ended with 0; it skipped the very task that had failed"; exit 1; }
