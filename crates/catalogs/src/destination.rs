//! Where a table is written.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use errand_store::Db;
use errand_tabular::{Format, Layout, WriteOptions, Writer};

use crate::{Error, Result};

#[derive(Debug, Clone)]
pub enum Destination {
    File(PathBuf),
    Stdout,
}

impl Destination {
    /// Refuses a path that is plainly not meant for a table. `input` is the file being copied.
    pub fn new(path: PathBuf, db: &Db, input: Option<&Path>) -> Result<Self> {
        if ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name)) {
            return Ok(Self::Stdout);
        }
        if db.is_kept_in(&path) {
            return Err(Error::invalid(format!(
                "{} is part of the workspace's database; write elsewhere",
                path.display()
            )));
        }
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_foreign = ["json", "xls", "xlsm", "ods", "numbers", "parquet", "yaml", "yml", "db"]
            .iter()
            .any(|other| ending == *other);
        if is_foreign && input.is_none_or(|input| input.extension() != path.extension()) {
            return Err(Error::invalid(format!(
                "{}: cannot write this format; end it in .csv, .tsv, .xlsx or .jsonl",
                path.display()
            )));
        }
        Ok(Self::File(path))
    }

    /// The format that its name asks for.
    pub fn format(&self) -> Option<Format> {
        if let Self::File(path) = self { Format::from_path(path) } else { None }
    }

    pub(crate) fn open(&self, layout: &Layout, options: WriteOptions) -> Result<Writer> {
        Ok(match self {
            Self::File(path) => Writer::create(path, layout, options)?,
            Self::Stdout => Writer::to_stream(Box::new(io::stdout()), layout, options)?,
        })
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Stdout => f.write_str("standard output"),
        }
    }
}
