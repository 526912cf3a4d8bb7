#!/usr/bin/env bash
# routes.sh ROUTE: gets gpuprim by one route, in an empty folder, and builds and runs a consumer.
# CMakeLists.txt sets the variables in capitals.
# shellcheck disable=SC2153
set -euo pipefail

here=$(dirname "$(realpath "$0")")
source=$(realpath "$here/../..")
work=$(realpath --canonicalize-missing "$WORK")
moved=$work/prefix/moved
strict=(-Wall -Wextra -Wpedantic -Werror)

unset GPUPRIM_PLUGIN_PATH GPUPRIM_LIB_DIR LD_LIBRARY_PATH DESTDIR
export GPUPRIM_BACKEND=cpu

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

need() {
  for program; do command -v "$program" >/dev/null || skip "$program is not installed"; done
}

expect() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }
expect_match() { grep --quiet --extended-regexp -- "$2" <<<"$1" || fail "expected a match of '$2' in: $1"; }

# expect_sums PLUGIN_FILE COMMAND...
expect_sums() { expect "$("${@:2}")" "3 4 6 from $1"; }

expect_sums_by_moved_library() {
  expect "$("$1")" "3 4 6"
  expect_match "$(ldd "$1")" "=> .*/prefix/moved/$LIBDIR/libgpuprim"
}

# manual_block HEADING [PAGE]: the first code block under that heading of docs/install.md, or of that page.
manual_block() {
  awk -v heading="$1" 'index($0, heading) && /^#/ { found = 1 } found && /^```/ { if (inside) exit; inside = 1; next }
    inside' "$source/docs/${2:-install.md}" | grep .
}

# build_project FOLDER CMAKE_OPTION...: against the moved prefix, into build/.
build_project() {
  "$CMAKE" -S "$1" -B build "-DCMAKE_PREFIX_PATH=$moved" -DCMAKE_{C,CXX}_FLAGS="${strict[*]}" "${@:2}"
  "$CMAKE" --build build
}

# use_tree PREFIX: with nothing but the compiler.
use_tree() {
  "$CC" -std=c99 "${strict[@]}" "$here/consumer.c" -o consumer "-I$1/$INCLUDEDIR" "-L$1/$LIBDIR" \
    "-Wl,-rpath,$1/$LIBDIR" -lgpuprim
  expect_sums "$1/$LIBDIR/gpuprim/libgpuprim_cpu.so" ./consumer
  expect_match "$("$1/$BINDIR/gpuprim" info)" "loaded .*/${1##*/}/$LIBDIR/gpuprim/libgpuprim_cpu.so"
}

# A package has all of a plain install but the benchmark and the MPI library.
expect_whole_tree() {
  local plugin file
  for plugin in "$BUILD"/lib/gpuprim/*.so; do [[ -f $1/$LIBDIR/gpuprim/${plugin##*/} ]] || fail "$1 lacks $plugin"; done
  for file in "$LIBDIR"/{pkgconfig/gpuprim.pc,cmake/gpuprim/gpuprimConfig.cmake} share/doc/gpuprim/{LICENSE,NOTICE}; do
    [[ -f $1/$file ]] || fail "$1 lacks $file"
  done
  expect "$(ls "$1/$BINDIR")" gpuprim
  expect "$(find "$1/$LIBDIR" -iname '*mpi*')" ""
}

pack() { "$CPACK" --config "$BUILD/CPackConfig.cmake" -C "$CONFIG" -G "$1" -B "$PWD"; }

route_prefix() {
  "$CMAKE" --install "$BUILD" --config "$CONFIG" --prefix "$PWD/installed" >/dev/null
  mv installed "$moved"
  if grep --recursive --fixed-strings -e "$source/" -e "$BUILD/" "$moved/$LIBDIR"/{cmake,pkgconfig}; then
    fail "installed files name the tree that they came from"
  fi
  diff --recursive "$source/include/gpuprim" "$moved/$INCLUDEDIR/gpuprim"
}

route_cc() { use_tree "$moved"; }

route_pkg_config() {
  need pkg-config
  export PKG_CONFIG_PATH=$moved/$LIBDIR/pkgconfig
  expect "$(pkg-config --modversion gpuprim)" "$VERSION"
  expect "$(realpath "$(pkg-config --variable=prefix gpuprim)")" "$moved"
  pkg-config --cflags --libs gpuprim | xargs "$CC" "$here/consumer.c" -o consumer
  expect_sums "$(realpath "$(pkg-config --variable=plugindir gpuprim)")/libgpuprim_cpu.so" \
    env "LD_LIBRARY_PATH=$moved/$LIBDIR" ./consumer

  cp "$here/consumer.c" app.c
  manual_block "With pkg-config" | sed -e "s|PREFIX/lib|$moved/$LIBDIR|g; s|PREFIX/include|$moved/$INCLUDEDIR|g" \
    -e '/^cc /s|$| \&\& ./a.out|' >manual.sh
  expect "$(bash -e manual.sh | grep --count '^3 4 6 from ')" 2
}

route_find_package() {
  manual_block "With \`find_package" >manual.cmake
  build_project "$here/find_package" "-DMANUAL=$PWD/manual.cmake"
  expect_sums "$moved/$LIBDIR/gpuprim/libgpuprim_cpu.so" build/app
}

route_find_package_cpp() {
  build_project "$here/find_package_cpp"
  expect_sums_by_moved_library build/consumer
}

route_mpi() {
  need pkg-config
  local program
  if readelf --dynamic "$moved/$LIBDIR"/{libgpuprim.so,gpuprim/*.so} "$moved/$BINDIR/gpuprim" | grep 'NEEDED.*mpi'; then
    fail "more than libgpuprim_mpi needs MPI"
  fi
  manual_block "With CMake" mpi.md >manual.cmake
  build_project "$here/mpi" "-DMANUAL=$PWD/manual.cmake"

  cp "$here/mpi/consumer.c" app.c
  manual_block "With pkg-config" mpi.md | sed "s|PREFIX/lib|$moved/$LIBDIR|g; s|^mpicc|$MPICC|" >manual.sh
  bash -e manual.sh
  for program in build/app ./a.out; do
    expect "$("$source/tests/mpi/run.sh" 3 "$program")" "1 + ... + 3 = 6"
    expect_match "$(ldd "$program")" "=> .*/prefix/moved/$LIBDIR/.*libgpuprim_mpi"
  done
}

route_cargo() {
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  need cargo pkg-config
  cp --recursive "$here"/cargo/* .
  mkdir crate
  cp --recursive "$source"/bindings/rust/{Cargo.toml,build.rs,src} crate
  PKG_CONFIG_PATH=$moved/$LIBDIR/pkgconfig CARGO_PROFILE_DEV_DEBUG=false cargo build --offline --target-dir target
  LD_LIBRARY_PATH=$moved/$LIBDIR expect_sums_by_moved_library target/debug/consumer
}

route_plugin() {
  local report
  # The other routes share the prefix, and the copy of the example can reach nothing of the source tree.
  cp --archive "$moved" tree
  cp --recursive "$source/examples/plugin" example
  moved=$PWD/tree
  use_tree "$moved"
  build_project example
  if readelf --dynamic build/libgpuprim_serial.so | grep 'NEEDED.*gpuprim'; then fail "a plugin links the library"; fi

  export GPUPRIM_BACKEND=serial
  if ./consumer; then fail "the backend was found before it was copied"; fi
  mkdir plugins
  cp build/libgpuprim_serial.so plugins
  expect_sums "$PWD/plugins/libgpuprim_serial.so" env "GPUPRIM_PLUGIN_PATH=$PWD/plugins" ./consumer
  "$CMAKE" --install build
  expect_sums "$moved/$LIBDIR/gpuprim/libgpuprim_serial.so" ./consumer

  report=$("$moved/$BINDIR/gpuprim" check) || fail "$report"
  expect_match "$report" "ok +reduce: sum of u32"
  expect_match "$report" "ok +scan: u32, in place"
  expect_match "$report" "not offered +sort"
}

route_tarball() {
  pack TGZ
  mkdir tree
  tar --extract --file gpuprim-"$VERSION"-linux-*.tar.gz --strip-components=1 --directory tree
  expect_whole_tree tree
  use_tree "$PWD/tree"
}

route_deb() {
  need dpkg-deb dpkg-shlibdeps file
  local package depends
  pack DEB
  package=gpuprim_${VERSION}_$(dpkg --print-architecture).deb
  depends=$(dpkg-deb --field "$package" Depends)
  echo "Depends: $depends"
  for library in libc6 'libstdc[+][+]6' libtbb libhwy; do expect_match "$depends" "(^|, )$library"; done
  [[ ! $depends =~ cuda|nvrtc|hip|vulkan|mpi|gpuprim ]] || fail "it must install on a machine with no GPU and no MPI"
  expect_match "$(dpkg-deb --info "$package" postinst)" ldconfig
  dpkg-deb --extract "$package" root
  expect_whole_tree root/usr
  use_tree "$PWD/root/usr"
}

# It builds what is committed, not the working tree. The consumer has no build type, and must be left with none.
route_fetch_content() {
  [[ ${GPUPRIM_TEST_FULL:-} == 1 ]] || skip "it builds the library again; set GPUPRIM_TEST_FULL=1"
  need git
  [[ -e $source/.git ]] || skip "$source is not a git repository"
  manual_block "With \`FetchContent" |
    sed "s| URL | file://$source |; s|COMMIT|$(git -C "$source" rev-parse HEAD)|" >manual.cmake
  "$CMAKE" -S "$here/fetch_content" -B build "-DMANUAL=$PWD/manual.cmake"
  "$CMAKE" --build build --target app
  expect_sums "$PWD/build/_deps/gpuprim-build/lib/gpuprim/libgpuprim_cpu.so" build/app
  expect "$(<build/flags.txt)" ""
  for file in compile_commands.json CPackConfig.cmake _deps/gpuprim-build/{tests,examples,bench}; do
    [[ ! -e build/$file ]] || fail "gpuprim added $file to its consumer's build"
  done
}

rm -rf "${work:?}/$1"
mkdir -p "$work/$1"
cd "$work/$1"
"route_$1"
