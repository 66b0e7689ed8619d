#!/bin/sh
# only-loopback.sh COMMAND...: runs it in a network namespace whose only interface is loopback.
# shellcheck disable=SC2016 # The inner shell expands these.
set -- --net sh -ec 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up; exec "$@"' sh "$@"
[ "$(id -u)" = 0 ] || set -- --map-root-user "$@"
exec unshare "$@"
