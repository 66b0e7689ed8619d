# shellcheck shell=bash
# Builds of a generated project: project.bash TREE SCALE, where TREE holds the unpacked package.
set -eu
export PATH=$1/usr/bin:$PATH

cat >build.ninja <<'RULES'
pool narrow
  depth = 2
rule translate
  command = cat $in shared.h > $out && echo "$out: shared.h" > $out.d
  depfile = $out.d
  deps = gcc
rule join
  command = xargs cat < $out.list > $out
  rspfile = $out.list
  rspfile_content = $in
  pool = narrow
rule fail
  command = exit 3
build broken: fail
RULES
echo shared >shared.h
parts=()
for ((number = 0; number < 30 * $2; number++)); do
    echo "source $number" >"$number.in"
    echo "build out/$number.part: translate $number.in" >>build.ninja
    parts+=("out/$number.part")
done
printf 'build whole: join %s\ndefault whole\n' "${parts[*]}" >>build.ninja

ninja -j4 | wc -l
ninja
rm out/1.part
ninja -j4 | wc -l
ninja broken || echo "failed with $?"
cksum whole
ninja -t commands | cksum
ninja -t query whole | cksum
ninja -t compdb | cksum
ninja -t recompact
ninja -t clean
