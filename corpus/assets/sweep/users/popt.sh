#!/bin/sh
# Packages: rsync logrotate cryptsetup-bin
set -eu
cd "$(mktemp -d)"
mkdir from
echo kept >from/a.txt
echo left >from/b.tmp
rsync --archive --exclude='*.tmp' --itemize-changes from/ to/
rsync --no-such-option 2>&1 || echo "status $?"
printf '%s/to/a.txt {\n rotate 1\n}\n' "$PWD" >rotate.conf
logrotate --force --state state rotate.conf
ls to
# These hand the library tables with callbacks of their own.
logrotate --help
cryptsetup --usage
truncate --size 20M disk
printf secret | cryptsetup luksFormat --batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000 --key-file - disk
cryptsetup isLuks --verbose disk
