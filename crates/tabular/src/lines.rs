//! A text file as numbered lines of UTF-8, which can be read again from the top.

use std::{
    fs::File,
    io::{BufRead, BufReader, Seek, SeekFrom, Write},
    mem,
};

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::{
    error::{Fault, Result},
    limits,
};

const BUFFER: usize = 1 << 16;

pub(crate) struct Lines {
    input: BufReader<File>,
    /// Where the text starts, after any byte order mark.
    start: u64,
    /// The current line, with its ending.
    pub text: String,
    /// The number of the current line, from 1.
    pub number: u64,
    /// The file began with UTF-8's byte order mark.
    pub bom: bool,
    /// The file was in another encoding.
    pub transcoded: bool,
}

impl Lines {
    pub fn open(file: File, label: Option<&str>) -> Result<Self> {
        let named = label.map(encoding).transpose()?.unwrap_or(UTF_8);
        let mut input = BufReader::with_capacity(BUFFER, file);
        let (encoding, mut start) = Encoding::for_bom(input.fill_buf()?).unwrap_or((named, 0));
        input.consume(start);
        let transcoded = encoding != UTF_8;
        if transcoded {
            input = BufReader::with_capacity(BUFFER, transcode(input, encoding)?);
            start = 0;
        }
        Ok(Self { input, start: start as u64, text: String::new(), number: 0, bom: start > 0, transcoded })
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.input.seek(SeekFrom::Start(self.start))?;
        self.number = 0;
        Ok(())
    }

    /// Moves to the next line, if there is one. Only LF, CR LF and CR end a line.
    pub fn advance(&mut self) -> Result<bool> {
        let mut line = mem::take(&mut self.text).into_bytes();
        line.clear();
        loop {
            let buffer = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.map_or(buffer.len(), |end| end + 1);
            line.extend_from_slice(&buffer[..length]);
            self.input.consume(length);
            limits::check_row_bytes(line.len(), self.number + 1)?;
            if end.is_some() || length == 0 {
                break;
            }
        }
        if line.ends_with(b"\r") && self.input.fill_buf()?.starts_with(b"\n") {
            line.push(b'\n');
            self.input.consume(1);
        }
        self.number += u64::from(!line.is_empty());
        self.text = String::from_utf8(line).map_err(|_| not_in(UTF_8, self.number))?;
        Ok(!self.text.is_empty())
    }

    /// The current line, without its ending.
    pub fn body(&self) -> &str {
        let text = self.text.strip_suffix('\n').unwrap_or(&self.text);
        text.strip_suffix('\r').unwrap_or(text)
    }

    pub fn ending(&self) -> &str {
        &self.text[self.body().len()..]
    }
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Fault::new(format!(
            "unknown --encoding {label:?}; use a name such as windows-1252, latin1, utf-16le or shift_jis"
        ))
    })
}

fn not_in(encoding: &'static Encoding, line: u64) -> Fault {
    let name = encoding.name();
    Fault::at(
        line,
        format!(
            "the text is not {name}; save the file as UTF-8, or name its encoding, \
             as in --encoding windows-1252"
        ),
    )
}

/// Copies the text, as UTF-8, to a file that has no name.
fn transcode(mut input: BufReader<File>, encoding: &'static Encoding) -> Result<File> {
    let mut copy = tempfile::tempfile()?;
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut decoded = vec![0; BUFFER];
    let mut line = 1;
    loop {
        let bytes = input.fill_buf()?;
        let last = bytes.is_empty();
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut decoded, last);
        input.consume(read);
        copy.write_all(&decoded[..written])?;
        line += memchr::memchr_iter(b'\n', &decoded[..written]).count() as u64;
        match result {
            DecoderResult::Malformed(..) => return Err(not_in(encoding, line)),
            DecoderResult::InputEmpty if last => break,
            _ => {}
        }
    }
    copy.rewind()?;
    Ok(copy)
}
