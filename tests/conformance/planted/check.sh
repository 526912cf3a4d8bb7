#!/usr/bin/env bash
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/lib/build.sh
source "$here/../../../scripts/lib/build.sh"

usage="Usage: tests/conformance/planted/check.sh [PATCH...]
Plants each bug, by default all in this folder, in a copy of the tree. The fixed cases must catch it, and so must the
random ones, and the command that each failure prints must fail with the bug and pass without it.
It needs a build with the tests, which it leaves as it is."

if [[ ${1:-} == -* ]]; then
  echo "$usage" >&2
  exit 2
fi
patches=("$@")
if [[ $# == 0 ]]; then patches=("$here"/*.patch); fi

[[ -x $build/bin/gpuprim-conformance ]] || die "$build has no gpuprim-conformance; run scripts/test first"
lavapipe=$(sed -n 's/^GPUPRIM_LAVAPIPE_MANIFEST:FILEPATH=//p' "$build/CMakeCache.txt")
export PATH=$build/bin:$PATH GPUPRIM_CACHE_DIR=$build/test-cache VK_ICD_FILENAMES=$lavapipe NODEVICE_SELECT=1
sound=$build/test-plugins

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C "$copy" -x
root=$copy
build=$copy/build/release
planted=$build/test-plugins:$build/lib/gpuprim
log=$copy/log

quietly() { "$@" >"$log" 2>&1 || die "$* failed: $(tail -n 20 "$log")"; }

# expect_caught BACKEND CASES SUITE_OPTION
expect_caught() {
  local command
  if GPUPRIM_PLUGIN_PATH=$planted GPUPRIM_BACKEND=$1 GPUPRIM_TEST_CASE=$2 GPUPRIM_TEST_RANDOM=300x34 \
    gpuprim-conformance --abort-after=1 "$3" >"$log" 2>&1; then
    echo "  MISSED with $3"
    return 1
  fi
  command=$(grep -m 1 -o 'GPUPRIM_BACKEND=.*' "$log") || die "no case failed, but the run did: $(tail -n 20 "$log")"
  if GPUPRIM_PLUGIN_PATH=$planted bash -c "$command" >"$log" 2>&1; then
    echo "  NOT REPEATED by $command"
    return 1
  fi
  GPUPRIM_PLUGIN_PATH=$sound quietly bash -c "$command"
  echo "  caught by $command"
}

quietly configure -DGPUPRIM_BUILD_TESTS=ON -DGPUPRIM_BUILD_{BENCH,EXAMPLES}=OFF
status=0
for file in "${patches[@]}"; do
  say "$(basename "$file" .patch)"
  backend=$(sed -n 's/^Backend: //p' "$file")
  cases=$(sed -n 's/^Cases: //p' "$file")
  quietly patch -d "$copy" -p1 <"$file"
  quietly compile "gpuprim_${backend%:*}"
  expect_caught "$backend" "$cases" --test-suite-exclude=random || status=1
  expect_caught "$backend" "$cases" --test-suite=random || status=1
  quietly patch -d "$copy" -p1 --reverse <"$file"
done
exit "$status"
