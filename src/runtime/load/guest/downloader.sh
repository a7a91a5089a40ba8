#!/bin/sh
# Stands in for curl, wget and pip while a release is loaded. The runtime has none of them, so a
# call would fail unseen. This asks the watcher's DNS for each host that it is given, and fails.
for word in "$@"; do
  case ${0##*/}:$word in
    *:*://*) host=${word#*://} ;;
    pip*:install | pip*:download) host=package-index.invalid ;;
    pip*:* | *:-*) continue ;;
    *:*.*) host=$word ;;
    *) continue ;;
  esac
  host=${host%%[/?]*}
  host=${host##*@}
  getent hosts "${host%%:*}" >/dev/null
done
exit 1
