# shellcheck shell=bash
# A repository's life: repository.bash TREE SCALE, where TREE holds the unpacked package.
set -eu
export PATH=$1/usr/bin:$PATH GIT_EXEC_PATH=$1/usr/lib/git-core GIT_TEMPLATE_DIR=$1/usr/share/git-core/templates
export GIT_CONFIG_NOSYSTEM=1 GIT_{AUTHOR,COMMITTER}_DATE='2020-01-01T00:00:00Z'
export GIT_{AUTHOR,COMMITTER}_NAME=corpus GIT_{AUTHOR,COMMITTER}_EMAIL=corpus@localhost

change() {
    for file in {1..20}; do
        echo "line $2 of $file" >>"$1-$file.txt"
    done
    git add .
    git commit --quiet --message "$1 $2"
}

git init --quiet --initial-branch main origin
cd origin
for ((number = 0; number < 4 * $2; number++)); do change main "$number"; done
git switch --quiet --create side HEAD~2
change side 1
change side 2
git rebase --quiet main
git switch --quiet main
change main last
git merge --quiet --no-edit side
git gc --quiet --aggressive
git clone --quiet --no-local . ../copy
cd ../copy
git fsck --strict
git log --graph --stat --patch --format='%h %s' | cksum
git blame main-1.txt | cksum
git grep --threads 4 --count 'line [0-9]' | cksum
git archive --format=zip HEAD | cksum
git rev-parse HEAD
