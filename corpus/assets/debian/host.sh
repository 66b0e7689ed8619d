#!/bin/sh
# host.sh TREE: in new mount and network namespaces, sets up what system daemons expect, and then waits.
# Every file goes to memory that only these namespaces see. The password of the user "visitor" is "visitor".
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin
ip link set lo up
for folder in /etc /run /var/cache /var/log /var/spool; do
    mount -t tmpfs -o mode=755 corpus "$folder"
done
mkdir -p /run/debian /run/sshd /run/empty /run/home /etc/pam.d /etc/security
# Other users may have no way to the tree's own place.
mount --bind "$1" /run/debian
echo /run/debian/usr/lib/x86_64-linux-gnu >/etc/ld.so.conf
ldconfig -X

account() {
    echo "$1:x:$2:$2::$3:/bin/sh" >>/etc/passwd
    echo "$1:x:$2:" >>/etc/group
    echo "$1:${4:-*}:19000::::::" >>/etc/shadow
}
account root 0 /run/empty
account sshd 101 /run/sshd
account Debian-exim 102 /var/spool/exim4
account ftp 103 /run/empty
account nobody 65534 /run/empty
account visitor 1500 /run/home "$(OPENSSL_CONF=/dev/null openssl passwd -6 visitor)"
chown visitor: /run/home
printf '%s: files\n' passwd group shadow hosts >/etc/nsswitch.conf
printf '%s required pam_unix.so\n' auth account session >/etc/pam.d/other
echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts
printf '%s\n' 'ftp 21/tcp' 'smtp 25/tcp' >/etc/services
echo 'tcp 6' >/etc/protocols
echo /bin/sh >/etc/shells
exec sleep infinity
