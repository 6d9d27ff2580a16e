//! The console's files, which `build.rs` has built. A release holds them; a debug build reads them from disk.

use std::{env, fs, path::PathBuf};

use errand_server::Assets;

#[derive(rust_embed::Embed)]
#[folder = "$BUILT_CONSOLE"]
struct Built;

pub fn assets() -> Assets {
    match env::var_os("ERRAND_CONSOLE_DIR").filter(|_| cfg!(debug_assertions)).map(PathBuf::from) {
        Some(folder) => Assets::new(move |path| fs::read(folder.join(path)).ok().map(Into::into)),
        None => Assets::new(|path| Built::get(path).map(|file| file.data)),
    }
}
