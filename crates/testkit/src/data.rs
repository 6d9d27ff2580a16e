//! Public test files that are kept outside the repository.

use std::{
    env,
    io::Write,
    path::{Path, PathBuf},
};

/// The path of an outside test file or folder. When it is absent, says that the test was skipped.
/// `ERRAND_TEST_DATA` names the folder that holds them.
pub fn outside(name: &str) -> Option<PathBuf> {
    let beside_checkout = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let path = env::var_os("ERRAND_TEST_DATA").map_or_else(beside_checkout, PathBuf::from).join(name);
    if !path.exists() {
        // Written past the test harness, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "skipped: the outside test file {name} is absent");
        return None;
    }
    Some(path)
}
