# Undoes on the fleet's host what earlier cases have done, as far as the module named by $1 can tell.
rm -rf /srv/work /srv/requests
mkdir /srv/work
case $1 in
apt)
  rm -rf /var/lib/dpkg/* /var/lib/apt/extended_states /etc/differ-* /var/cache/apt/*.bin
  mkdir /var/lib/dpkg/info /var/lib/dpkg/updates
  : >/var/lib/dpkg/status
  ;;
user | group)
  cp -p /srv/accounts/* /etc
  rm -rf /home/kim /home/5001 /var/mail/kim
  ;;
esac
