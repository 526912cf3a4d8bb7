# The Rust toolchain, and the linters of the crate. Sourced by build.sh, after packages.sh.
# shellcheck shell=bash

# A cargo that is already there is used, also one that rustup has not put on the path.
install_rust() {
  local own=${CARGO_HOME:-${HOME:-}/.cargo}/bin
  if ! has_command cargo && [[ -x $own/cargo ]]; then export PATH=$own:$PATH; fi
  has_command cargo || install_packages cargo rustc
}

# install_rust_tool SUBCOMMAND RUSTUP_COMPONENT DEBIAN_PACKAGE
install_rust_tool() {
  if cargo "$1" --version >/dev/null 2>&1; then return; fi
  if has_command rustup; then rustup component add "$2"; else install_packages "$3"; fi
}

# shellcheck disable=SC2154 # build.sh sets root and build
check_rust() {
  local manifest=(--manifest-path "$root/bindings/rust/Cargo.toml") status=0
  { install_rust && install_rust_tool fmt rustfmt rustfmt && install_rust_tool clippy clippy rust-clippy; } || return
  cargo fmt "${manifest[@]}" --check || status=1
  CARGO_TARGET_DIR=$build/tests/rust/lint cargo clippy "${manifest[@]}" --quiet --offline --locked --all-targets \
    -- --deny warnings || status=1
  return "$status"
}
