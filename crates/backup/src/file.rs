//! A backup as a file: gzip around JSON Lines. The header comes first. Each table is an object, followed by
//! a list for each row. The last line has the BLAKE3 hash of all the others.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;
use tokio::sync::mpsc::{Receiver, Sender};

use crate::{
    Error, Result,
    parts::{Gatherer, Header, Heading, Part},
};

const LONGEST_HEADER: u64 = 4096;
/// Neither engine stores a longer row.
const LONGEST_LINE: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Mark {
    Table(Heading),
    End { blake3: String },
}

/// A file that only its owner can read, and that gets its name once it is whole and on the disk.
pub struct NewFile {
    partial: NamedTempFile,
    path: PathBuf,
}

impl NewFile {
    /// Never in another file's place: that may be the last good backup, or the database.
    pub fn create(path: &Path) -> io::Result<Self> {
        if path.symlink_metadata().is_ok() {
            return Err(io::Error::new(ErrorKind::AlreadyExists, "it is there already; choose a new name"));
        }
        let path = std::path::absolute(path)?;
        let mut builder = tempfile::Builder::new();
        let partial = builder.prefix(".errand-").suffix(".partial").tempfile_in(folder(&path))?;
        Ok(Self { partial, path })
    }

    pub fn writer(&self) -> io::Result<File> {
        self.partial.as_file().try_clone()
    }

    /// Returns its size.
    pub fn finish(self) -> io::Result<u64> {
        self.partial.as_file().sync_all()?;
        let file = self.partial.persist_noclobber(&self.path)?;
        File::open(folder(&self.path))?.sync_all()?;
        Ok(file.metadata()?.len())
    }
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub(crate) fn write(out: impl Write, header: &Header, mut parts: Receiver<Part>) -> io::Result<()> {
    let (mut out, mut hash) = (GzEncoder::new(out, Compression::new(2)), blake3::Hasher::new());
    let mut lines = Vec::new();
    add_line(&mut lines, header)?;
    loop {
        out.write_all(&lines)?;
        hash.update(&lines);
        lines.clear();
        match parts.blocking_recv() {
            Some(Part::Table(heading)) => add_line(&mut lines, &Mark::Table(heading))?,
            Some(Part::Rows(rows)) => rows.iter().try_for_each(|row| add_line(&mut lines, row))?,
            Some(Part::End) => add_line(&mut lines, &Mark::End { blake3: hash.finalize().to_string() })?,
            None => return out.finish()?.flush(),
        }
    }
}

fn add_line(lines: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *lines, value)?;
    lines.write_all(b"\n")
}

pub(crate) struct Reader<R> {
    input: BufReader<MultiGzDecoder<R>>,
    line: Vec<u8>,
    number: u64,
    /// Of the lines before this one.
    hash: blake3::Hasher,
}

impl<R: Read> Reader<R> {
    pub fn open(input: R) -> Result<(Self, Header)> {
        let input = BufReader::with_capacity(1 << 16, MultiGzDecoder::new(input));
        let mut reader = Self { input, line: Vec::new(), number: 0, hash: blake3::Hasher::new() };
        match reader.next_line(LONGEST_HEADER).and_then(|()| reader.parse()) {
            Err(Error::Damaged(_))
                if reader.input.get_ref().header().is_none() || !reader.line.is_empty() =>
            {
                Err(Error::NoBackup)
            }
            header => Ok((reader, header?)),
        }
    }

    /// Sends the end only if the file is whole.
    pub fn send(mut self, parts: &Sender<Part>) -> Result<()> {
        let send = |part| parts.blocking_send(part).map_err(|_| Error::Stopped);
        let mut gatherer = Gatherer::default();
        loop {
            self.next_line(LONGEST_LINE)?;
            if self.line.starts_with(b"[") {
                gatherer.add(self.parse()?).map(send).transpose()?;
                continue;
            }
            gatherer.rest().map(send).transpose()?;
            if self.line.is_empty() {
                return Err(Error::Damaged(format!("it stops after line {}", self.number - 1)));
            }
            match self.parse()? {
                Mark::Table(heading) => send(Part::Table(heading))?,
                Mark::End { blake3 } => return self.check_end(&blake3).and_then(|()| send(Part::End)),
            }
        }
    }

    fn check_end(&mut self, hash: &str) -> Result<()> {
        if self.hash.finalize().to_hex().as_str() != hash {
            return Err(Error::Damaged("its content does not match its checksum".into()));
        }
        self.next_line(1)?;
        if self.line.is_empty() { Ok(()) } else { Err(Error::Damaged("something follows its end".into())) }
    }

    fn next_line(&mut self, longest: u64) -> Result<()> {
        self.hash.update(&self.line);
        self.line.clear();
        self.number += 1;
        match (&mut self.input).take(longest).read_until(b'\n', &mut self.line) {
            Ok(_) => Ok(()),
            Err(error) if error.raw_os_error().is_some() => Err(Error::Read(error)),
            Err(error) => Err(Error::Damaged(format!("{error}, at line {}", self.number))),
        }
    }

    /// The parser's own message is left out, since it may quote a customer's data.
    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.line)
            .map_err(|_| Error::Damaged(format!("line {} cannot be read", self.number)))
    }
}
