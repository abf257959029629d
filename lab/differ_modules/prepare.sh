# Runs once on the fleet's host, and sets up what the cases of services.py work against.
set -e
. /srv/lab/environment.sh

# A repository. Its second commit has neither a tag nor a branch.
git init -q -b main /srv/origin
cd /srv/origin
commit() { git add -A; git commit -qm "$1"; }
mkdir docs; echo one >code; echo text >docs/guide; commit one; git tag v1
echo two >code; commit two; git rev-parse HEAD >/srv/lab/commit
git checkout -qb next; echo sample >settings; commit next; git tag -am release v2
git update-ref refs/pull/1 HEAD
git checkout -q main; echo three >code; commit three
git clone -q --mirror /srv/origin /srv/mirror

# Packages, for a dpkg that knows of no others, so that apt is quick and a wildcard finds only these.
mkdir /srv/debs
cd /srv/debs
: >Packages
package() {
  mkdir -p /tmp/$1_$2/DEBIAN /tmp/$1_$2/etc
  echo "$2" >/tmp/$1_$2/etc/differ-$1
  echo /etc/differ-$1 >/tmp/$1_$2/DEBIAN/conffiles
  printf "Package: $1\nVersion: $2\nArchitecture: all\nMaintainer: x\nDescription: x\n$3" >/tmp/$1_$2/DEBIAN/control
  dpkg-deb -Znone -b /tmp/$1_$2 $1_$2.deb >/dev/null
  { cat /tmp/$1_$2/DEBIAN/control; printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $1_$2.deb $(stat -c %s $1_$2.deb) $(sha256sum <$1_$2.deb | cut -c-64); } >>Packages
}
package tool 1.0; package tool 1.1; package tool 2.0 'Recommends: spare\n'
package store 1.0; package shop 1.0 'Depends: store\n'; package spare 1.0
package rival 1.0 'Conflicts: store\n'; package heir 1.0 'Conflicts: spare\nReplaces: spare\n'
package mailer 1.0 'Provides: mail-agent\n'
rm -rf /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /etc/apt/preferences.d/* /var/lib/apt/lists/*_* /var/cache/apt/*.bin
echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list
mkdir /srv/empty-dpkg; mount --bind /srv/empty-dpkg /var/lib/dpkg
sh /srv/lab/reset.sh apt
apt-get -qq update

mkdir /srv/accounts
cp -p /etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/subuid /etc/subgid /srv/accounts

setsid python3 /srv/lab/server.py >/dev/null 2>&1 </dev/null &
until ss -ltn | grep -q :8000; do sleep 0.05; done
