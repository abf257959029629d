#!/bin/sh
# Stands in for ssh. With -G it gives the port of a case's host; otherwise it runs a command in that host's folder.
tools=${0%/*}
user=root port=22 describe=
while getopts GTl:p:o:F:i:J: option; do
  case $option in G) describe=yes ;; l) user=$OPTARG ;; p) port=$OPTARG ;; esac
done
shift $((OPTIND - 1))
host=$1
shift

while read -r name address account listening; do
  case $port:$user:$host in "22:$account:$name" | "22:$account:$address") break ;; esac
  [ "$name" != - ] || break
done <"$tools/ports"

if [ -z "$describe" ]; then
  cd "$tools/../hosts/$name" || exit 255
  HOME=$PWD CASE_HOST=$name CASE_USER=$user exec sh -c "$*"
fi
cat <<END
user $user
hostname 127.0.0.1
port $listening
pubkeyauthentication true
identitiesonly yes
identityagent none
identityfile $tools/key
stricthostkeychecking true
userknownhostsfile $tools/known_hosts
globalknownhostsfile /dev/null
END
