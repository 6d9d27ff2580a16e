//! Enriching a file: an import, an agent field and an export, on a catalog kept for that file.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use errand_store::{Db, Process};
use errand_tabular::{Format, ReadOptions, WriteOptions, Writer};

use crate::{
    Catalog, Destination, Error, Exported, Result,
    export::{self, Id},
    fill::Fill,
    import,
};

/// A file that is being enriched. No other process can enrich it with the same agent meanwhile.
pub struct Enrichment {
    pub catalog: Catalog,
    file: PathBuf,
    /// The file's size and time when it was read.
    stamp: Option<(u64, SystemTime)>,
}

impl Enrichment {
    /// Imports the file, and drops what an earlier command left unfinished on it.
    pub async fn import(
        db: &Db,
        process: &Process,
        (file, options): (&Path, &ReadOptions),
        agent: &str,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Self> {
        // No defined catalog can have a colon in its name.
        let place = std::fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
        let name = format!("file:{agent}:{}", place.display());
        Catalog::lock(process, &name, || {
            format!("another command is enriching {} with {agent:?}", file.display())
        })
        .await?;
        import::sweep(db, &name).await?;

        let stamp = stamp(file);
        let staged = import::stage_whole(db, &name, file, options, progress).await;
        if staged.is_err() {
            import::sweep(db, &name).await?;
        }
        let catalog = staged?;
        Ok(Self { catalog, file: file.to_owned(), stamp })
    }

    /// Whether writing to `out` replaces the file itself.
    pub fn is_in_place(&self, out: &Destination) -> bool {
        matches!(out, Destination::File(out) if out.canonicalize().is_ok_and(|out| self.file.canonicalize().is_ok_and(|file| file == out)))
    }

    /// Fails now if the result could not be written later.
    pub fn check_output(&self, fill: &Fill, out: &Destination) -> Result<()> {
        // Opening a pipe to try it would end its reader.
        let is_pipe = |path: &Path| path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        match out {
            Destination::File(path) if !is_pipe(path) => self.writer(fill, out).map(drop),
            _ => Ok(()),
        }
    }

    /// Writes the file with every answer so far, atomically.
    pub async fn write(&self, db: &Db, fill: &Fill, out: &Destination) -> Result<Exported> {
        if self.is_in_place(out) && stamp(&self.file) != self.stamp {
            return Err(Error::invalid(format!(
                "{out} was changed meanwhile, so it is left as it is; the answers are kept, so run the command again"
            )));
        }
        export::write(db, &self.catalog, Some(fill), Id::Nowhere, self.writer(fill, out)?).await
    }

    /// Deletes the copy of the file. The answers stay, for the next time.
    pub async fn finish(self, db: &Db, process: &Process) -> Result<()> {
        import::sweep(db, &self.catalog.name).await?;
        Ok(Catalog::unlock(process, &self.catalog.name).await?)
    }

    fn writer(&self, fill: &Fill, out: &Destination) -> Result<Writer> {
        let layout = &self.catalog.contents.layout;
        // A file keeps its format while it keeps its ending, even if that says otherwise.
        let renamed = out.format().filter(|&format| Some(format) != Format::from_path(&self.file));
        let options = WriteOptions {
            format: renamed.unwrap_or(layout.format),
            added: fill.new_columns().map(str::to_owned).collect(),
            source: Some(self.file.clone()),
            guard_own_cells: false,
        };
        out.open(layout, options)
    }
}

fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    file.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok()
}
