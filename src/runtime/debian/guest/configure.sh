#!/usr/bin/env bash
# Has dpkg configure the packages that its database lists as unpacked, in a root filesystem that
# the sandbox's user owns. The host reads dpkg's errors, and the lines written here, from the log.
set -eu
log=/var/log/configure.log
stand_ins=/tmp/stand-ins
mkdir -p "$stand_ins" /var/log

# Makes each of the names a command that runs the shell text in $1.
stand_in() {
  for name in "${@:2}"; do printf '#!/bin/sh\n%s\n' "$1" >"$stand_ins/$name"; done
}

# An image has no owners or privileges, and starts no services.
stand_in : chown chgrp setcap addgroup groupadd groupmod usermod gpasswd shadowconfig invoke-rc.d \
  update-rc.d deb-systemd-helper deb-systemd-invoke systemctl systemd-tmpfiles
# shellcheck disable=SC2016
{
  stand_in '[ "$1" != --list ]' dpkg-statoverride
  stand_in 'echo "wants an account: $DPKG_MAINTSCRIPT_PACKAGE" >>'$log adduser useradd systemd-sysusers
  stand_in 'case "$*" in -u | -g) echo 0 ;; *) exec /usr/bin/id "$@" ;; esac' id
  stand_in 'last=
    for word; do
      shift
      case "$last $word" in
        "-"[og]" "* | *" -"[og]* | *" --owner="* | *" --group="*) ;;
        *) set -- "$@" "$word" ;;
      esac
      last=$word
    done
    exec /usr/bin/install "$@"' install
}
# A machine's own keys and ids do not belong in an image, nor does an index of manuals that it drops.
stand_in : make-ssl-cert ssh-keygen dbus-uuidgen systemd-machine-id-setup mandb
# The runtime holds no bytecode, and a question about upgrades has no answer on a first install.
stand_in : py3compile pypy3compile dpkg-maintscript-helper
chmod +x "$stand_ins"/*
export PATH=$stand_ins:/usr/sbin:/usr/bin

# util-linux is taken as it is, and git and others count on this.
update-alternatives --quiet --install /usr/bin/pager pager /usr/bin/more 50

shopt -s nullglob
for script in /var/lib/dpkg/info/*.preinst; do
  package=${script##*/}
  package=${package%.preinst}
  DPKG_MAINTSCRIPT_PACKAGE=${package%:*} DPKG_MAINTSCRIPT_NAME=preinst DPKG_MAINTSCRIPT_ARCH=amd64 \
    DPKG_ADMINDIR=/var/lib/dpkg DPKG_ROOT='' "$script" install >>$log 2>&1 ||
    echo "dpkg: error processing package $package (--install):" >>$log
done

dpkg --configure --pending --force-not-root --force-depends --abort-after=10000 2>&1 | tee -a $log
# It exits with 1 if a package's script failed, and goes on with the others.
[ "${PIPESTATUS[0]}" -le 1 ]
ldconfig
