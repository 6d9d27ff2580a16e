//! The console's files.

use errand_server::Assets;

pub fn assets() -> Assets {
    let folder = std::path::PathBuf::from(std::env::var_os("ERRAND_CONSOLE_DIR").unwrap_or_default());
    Assets::new(move |path| std::fs::read(folder.join(path)).ok().map(Into::into))
}
