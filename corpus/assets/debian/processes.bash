# shellcheck shell=bash
# Work that starts other programs, all of which are checked too: processes.bash SCALE

trap 'echo leaving' EXIT
trap '((signals += 1))' USR1
signals=0
for ((round = 0; round < 3 * $1; round++)); do
    seq 2000 | sed 's/1/one/' | sort -r | awk '{ total += length } END { print total }' | tee "total-$round"
    diff <(seq 5) <(seq 6) | tail -1
    echo "nested $(basename "$(dirname "/a/$round/b")")"
    (exit 3) &
    wait $!
    echo "job ended with $?"
    kill -USR1 $$
    yes | head -1
done
echo "$signals signals"

coproc upper { while read -r line; do echo "${line^^}"; done; }
echo coprocess >&"${upper[1]}"
read -r reply <&"${upper[0]}"
echo "$reply"

# Both of these leave by longjmp.
read -r -t 0.01 reply <&"${upper[0]}" || echo "timed out"
(eval 'echo $((1 / 0))') 2>/dev/null || echo "no quotient"

tar -czf totals.tar.gz total-* && tar -tzf totals.tar.gz | wc -l
find . -name 'total-*' -print0 | xargs -0 cat | sha256sum
perl -e 'print join(",", map { $_ ** 2 } sort { $b <=> $a } 1 .. 5), "\n"'
