#!/bin/bash
# What is masked in a run must be masked when that run is resumed: a password that a finished task gave a module, and a vaulted number.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2; export XDG_STATE_HOME=$d/state LC_ALL=C.UTF-8
echo example >pw; echo 'pin: 918273645' >vault.yml; echo 'login_word: made-up-word' >plain.yml
ansible-vault encrypt --vault-password-file pw vault.yml >/dev/null 2>&1 </dev/null || exit 2
cat >p.yml <<'Y'
- hosts: all
  gather_facts: false
  vars_files: [plain.yml]
  tasks:
  - include_vars: vault.yml
  - uri: {url: "file:///dev/null", url_username: me, url_password: "{{ login_word }}"}
    failed_when: false
  - {name: Check, command: test -e fixed}
  - command: "true {{ login_word }} {{ pin }}"
Y
set -- run -c local -i web1, p.yml --vault-password-file pw --ui json
touch fixed; "$PLAYHEAD" "$@" >whole 2>err || exit 2
grep -q 'made-up-word\|918273645' whole && exit 2
rm fixed; "$PLAYHEAD" "$@" >first 2>err; [ $? = 2 ] || exit 2
touch fixed; "$PLAYHEAD" resume --ui json >resumed 2>err || exit 2
! grep -o 'made-up-word\|918273645' resumed
