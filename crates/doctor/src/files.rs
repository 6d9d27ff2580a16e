//! This machine's disk, and who can read what is on it.

use std::{os::unix::fs::PermissionsExt, path::Path};

use errand_store::Db;

use crate::Finding;

const NEARLY_FULL: u64 = 100_000_000;
const LOW: u64 = 1_000_000_000;

pub(crate) fn examine(database: &str) -> Vec<Finding> {
    if Db::is_url(database) {
        return vec![disk(
            &std::env::temp_dir(),
            "the temporary folder (PostgreSQL's disk cannot be seen from here)",
            0,
        )];
    }
    let Ok(file) = std::fs::metadata(database) else { return Vec::new() };
    let is_shared = |path: &String| {
        std::fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o007 != 0)
    };
    let shared = [database.to_owned(), format!("{database}.key")].into_iter().filter(is_shared).map(|path| {
        Finding::warning("permissions", format!("any user may use {path}"), format!("run `chmod 600 {path}`"))
    });
    shared.chain([disk(Path::new(database), "the database", file.len())]).collect()
}

fn disk(place: &Path, what: &str, used: u64) -> Finding {
    match rustix::fs::statvfs(place) {
        Ok(disk) => room(disk.f_bavail.saturating_mul(disk.f_frsize), what, used),
        Err(error) => Finding::problem(
            "disk",
            format!("{}: {error}", place.display()),
            "make it, and let this user write it",
        ),
    }
}

/// A backup or a migration may need as much again as is `used`.
fn room(free: u64, what: &str, used: u64) -> Finding {
    const ADVICE: &str = "make room, or keep less with a retention period; work stops while the disk is full";
    let message = format!("{} free for {what}", size(free));
    match free {
        ..NEARLY_FULL => Finding::problem("disk", message, ADVICE),
        _ if free < LOW.max(used) => Finding::warning("disk", message, ADVICE),
        _ => Finding::ok("disk", message),
    }
}

pub(crate) fn size(bytes: u64) -> String {
    let (unit, name) = if bytes < 1_000_000_000 { (1e6, "MB") } else { (1e9, "GB") };
    format!("{:.1} {name}", bytes as f64 / unit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status::{Ok, Problem, Warning};

    #[test]
    fn a_disk_needs_room_for_a_copy_of_the_database() {
        let cases = [(NEARLY_FULL - 1, 0), (LOW - 1, 0), (LOW, 0), (5 * LOW, 6 * LOW)];
        assert_eq!(cases.map(|(free, used)| room(free, "", used).status), [Problem, Warning, Ok, Warning]);
    }
}
