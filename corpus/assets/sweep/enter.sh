#!/bin/sh
# enter.sh BASE LAYER COMMAND...: runs it with BASE as the root, and its changes kept in LAYER.
# The caller makes the mount, process and host name namespaces.
set -eu
base=$1 layer=$2
shift 2
mkdir -p "$layer/changes" "$layer/work" "$layer/root"
# Relative names, since an option cannot hold a comma or a colon.
ln -sfn "$base" "$layer/base"
cd "$layer"
mount -t overlay -o lowerdir=base/,upperdir=changes,workdir=work,volatile overlay root
cd root
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero full random urandom tty; do
    touch "dev/$device"
    mount --bind "/dev/$device" "dev/$device"
done
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
mount -t tmpfs tmpfs dev/shm
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
rm -f etc/resolv.conf etc/hosts
cat /etc/resolv.conf >etc/resolv.conf
{ cat /etc/hosts && echo "127.0.0.1 $(uname -n)"; } >etc/hosts
# Under chroot, tests could not make namespaces of their own.
pivot_root . mnt
umount --lazy /mnt
# This shell stays as the first process, to reap orphans. The caller's session has no number in here.
setsid --wait "$@"
