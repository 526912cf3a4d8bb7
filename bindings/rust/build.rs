//! Finds libgpuprim.so: in `GPUPRIM_LIB_DIR`, or else where pkg-config says.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn ask_pkg_config() -> Option<PathBuf> {
    let program = env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    let answer = Command::new(program).args(["--variable=libdir", "gpuprim"]).output().ok()?;
    let folder = String::from_utf8(answer.stdout).ok()?;
    answer.status.success().then(|| folder.trim().replace("\\ ", " ").into())
}

fn main() {
    for variable in ["GPUPRIM_LIB_DIR", "PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    println!("cargo:rustc-link-lib=dylib=gpuprim");
    match env::var_os("GPUPRIM_LIB_DIR").map(PathBuf::from).or_else(ask_pkg_config) {
        Some(folder) => {
            let usable = folder.is_absolute() && folder.join("libgpuprim.so").exists();
            let folder = folder.display();
            assert!(usable, "'{folder}' is not the absolute path of a folder with libgpuprim.so; set GPUPRIM_LIB_DIR");
            println!("cargo:rustc-link-search=native={folder}");
            // Cargo gives this only to the crate's own tests. A dependent's build script gets DEP_GPUPRIM_LIB_DIR.
            println!("cargo:rustc-link-arg=-Wl,-rpath,{folder}");
            println!("cargo:lib_dir={folder}");
        }
        // Checks and docs need no library, and the linker may have it in a folder of its own.
        None => {
            println!("cargo:warning=gpuprim was not found; if linking fails, set GPUPRIM_LIB_DIR or PKG_CONFIG_PATH")
        }
    }
}
