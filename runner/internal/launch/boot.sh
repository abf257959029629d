# Finds or installs the agent, and becomes it. This runs as the account that will do the work.
#
# boot.go folds it into one line, which must pass through any login shell inside single quotes: so it has
# no single quote, backslash or exclamation mark. It is given ph_mark, ph_role, ph_packers and ph_sum, which is
# empty if there is no agent for the platform ph_os. A line that starts with $ph_mark speaks to boot.go.
[ -n "$ph_sum" ] || { echo "$ph_mark:platform $ph_os"; exit 1; }
ph_from=$PWD
ph_file=agent-$ph_sum
ph_part=part-$ph_mark
ph_temp=

# Every check is of the working folder, and the agent is run by a relative name, so renaming
# a folder above it cannot swap in another program.
ph_private() {
  [ -O . ] && case $(ls -ld .) in drwx--[-S]---*) true;; *) false;; esac
}
# openssl comes first because it uses the processor's SHA instructions.
ph_whole() {
  [ -f $1 ] && [ -x $1 ] &&
  case $({ openssl dgst -sha256 -r $1 || sha256sum $1 || shasum -a 256 $1; } 2>/dev/null) in $ph_sum*) true;; *) false;; esac
}
ph_clean() {
  rm -f $ph_part
  [ -z "$ph_temp" ] || { rm -f $ph_file; cd /; rmdir "$ph_temp"; }
  ph_temp=
}
# The test for -x fails on a noexec mount. If the disk fills, cat takes the rest of the upload.
# The last of the packers that the host has is used. A small xz may lack a filter, and gzip is tried next.
ph_install() {
  trap "exit 1" HUP INT TERM PIPE
  trap ph_clean EXIT
  (umask 77; true >$ph_part) && chmod 700 $ph_part && [ -x $ph_part ] || return 1
  ph_form=plain ph_unpack=cat
  for ph_tool in $ph_packers; do
    if command -v $ph_tool >/dev/null; then ph_form=$ph_tool ph_unpack="$ph_tool -dc"; fi
  done
  echo "$ph_mark:$ph_form $ph_sum"
  read -r ph_size || exit 1
  head -c $ph_size | { $ph_unpack >$ph_part; cat >/dev/null; }
  if ph_whole $ph_part; then mv -f $ph_part $ph_file; else [ $ph_form = xz ] && ph_packers=gzip && ph_install; fi
}
ph_prune() {
  ls -t agent-* | tail -n +4 | while read -r ph_old; do rm -f "$ph_old"; done
  find . -name "part-*" -mtime +0 -exec rm -f {} +
}

if [ -d "$HOME" ] && cd -P "$HOME" && [ -O . ]; then
  ph_dir=${PWD%/}/.playhead
  [ -d .playhead ] || mkdir -m 700 .playhead
  if cd -P "$ph_dir" && [ "$PWD" = "$ph_dir" ] && ph_private; then
    if ph_whole $ph_file || { ph_install && { ph_prune || true; }; }; then
      exec ./$ph_file $ph_role $ph_mark "$ph_from" $ph_sum
    fi
    ph_clean
  fi
fi
for ph_dir in "$TMPDIR" /tmp /var/tmp /dev/shm "$XDG_RUNTIME_DIR"; do
  [ -d "$ph_dir" ] && cd -P "$ph_dir" && ph_dir=${PWD%/}/playhead-$ph_mark && mkdir -m 700 "$ph_dir" || continue
  if cd -P "$ph_dir" && [ "$PWD" = "$ph_dir" ] && ph_private; then
    ph_temp=$ph_dir
    ph_install && exec ./$ph_file $ph_role $ph_mark "$ph_from" $ph_sum temporary
    ph_clean
  fi
done
echo "$ph_mark:nowhere"
