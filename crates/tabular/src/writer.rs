//! Writes rows in any format, to a stream or atomically to a file.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::{
    Cell, Error, Format, Layout, delimited,
    error::{Fault, Result},
    jsonl, xlsx,
};

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub format: Format,
    /// The headers of new columns.
    pub added: Vec<String>,
    /// The file that the layout was read from. A workbook is copied from it and only written fields
    /// are changed, so rows must come in order and with their own lines.
    pub source: Option<PathBuf>,
    /// Keep the file's own text from running as a formula, as written text always is.
    pub guard_own_cells: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Field<'a> {
    /// One of the file's own cells.
    Own(&'a Cell),
    /// A value that the file did not have.
    Written(&'a Value),
}

/// Nothing is complete until [`Writer::finish`]; a writer that is dropped leaves no file.
pub struct Writer {
    /// The output as messages name it.
    name: PathBuf,
    out: BufWriter<Box<dyn Write + Send>>,
    sink: Sink,
    width: usize,
    draft: Option<Draft>,
}

enum Sink {
    Delimited(delimited::Sink),
    Jsonl(jsonl::Sink),
    Xlsx(Box<xlsx::Sink>),
}

impl Writer {
    pub fn create(path: &Path, layout: &Layout, options: WriteOptions) -> Result<Self, Error> {
        let create = || {
            // Renaming over a device or a pipe would replace it.
            if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
                return Self::start(path, Box::new(File::create(path)?), layout, &options);
            }
            let draft = Draft::beside(path)?;
            let writer = Self::start(path, Box::new(draft.file.as_file().try_clone()?), layout, &options)?;
            Ok(Self { draft: Some(draft), ..writer })
        };
        create().map_err(|fault| fault.in_file(path))
    }

    pub fn to_stream(
        out: Box<dyn Write + Send>,
        layout: &Layout,
        options: WriteOptions,
    ) -> Result<Self, Error> {
        let name = Path::new("the output");
        Self::start(name, out, layout, &options).map_err(|fault| fault.in_file(name))
    }

    fn start(
        name: &Path,
        out: Box<dyn Write + Send>,
        layout: &Layout,
        options: &WriteOptions,
    ) -> Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let sink = match options.format {
            Format::Csv | Format::Tsv => Sink::Delimited(delimited::Sink::start(&mut out, layout, options)?),
            Format::Jsonl => Sink::Jsonl(jsonl::Sink::start(&mut out, layout, options)?),
            Format::Xlsx => Sink::Xlsx(Box::new(xlsx::Sink::start(layout, options)?)),
        };
        let width = layout.columns.len() + options.added.len();
        Ok(Self { name: name.to_owned(), out, sink, width, draft: None })
    }

    /// Writes the row that was read from `line`: a field for each of the layout's columns, then one
    /// for each added column.
    pub fn write_row(&mut self, line: u64, fields: &[Field<'_>]) -> Result<(), Error> {
        match &mut self.sink {
            _ if fields.len() != self.width => Err(Fault::at(
                line,
                format!("the row has {} fields for {} columns", fields.len(), self.width),
            )),
            Sink::Delimited(sink) => sink.write_row(&mut self.out, fields),
            Sink::Jsonl(sink) => sink.write_row(&mut self.out, fields),
            Sink::Xlsx(sink) => sink.write_row(line, fields),
        }
        .map_err(|fault| fault.in_file(&self.name))
    }

    pub fn finish(self) -> Result<(), Error> {
        let Self { name, mut out, sink, draft, .. } = self;
        let finish = move || {
            if let Sink::Xlsx(sink) = sink {
                sink.finish(&mut out)?;
            }
            out.flush()?;
            drop(out);
            draft.map_or(Ok(()), Draft::publish)
        };
        finish().map_err(|fault| fault.in_file(&name))
    }
}

/// A hidden file that takes the destination's place once it is whole.
struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    fn beside(path: &Path) -> Result<Self> {
        // A link keeps pointing at the file, rather than being replaced by it.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = destination.parent().filter(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| Fault::new("its folder does not exist; create that first"))?;
        let file = tempfile::Builder::new()
            .prefix(".errand-")
            .suffix(".tmp")
            .make_in(folder, |path| File::create_new(path))?;
        if let Ok(existing) = fs::metadata(&destination) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { file, destination })
    }

    fn publish(self) -> Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist(&self.destination).map_err(|failure| failure.error)?;
        // The file is in place by now, and not every system can sync a folder.
        if let Some(Ok(folder)) = self.destination.parent().map(File::open) {
            let _ = folder.sync_all();
        }
        Ok(())
    }
}
