//! The text of a PDF's pages, in the order in which it is drawn. `lopdf`'s own extraction runs lines together.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use lopdf::{Document, Encoding, LoadOptions, Object, ObjectId, content::Content};
use unicode_normalization::UnicodeNormalization;

/// The most that one page's drawing or one font may unpack to, and all pages together.
const LARGEST_STREAM: usize = 20_000_000;
const LARGEST_CONTENT: usize = 200_000_000;
const MOST_TEXT: usize = 20_000_000;
/// In thousandths of the font's size. A wider gap is a space, and a narrower one kerning.
const WORD_GAP: f32 = 150.0;

pub(super) fn pages(file: &[u8]) -> Result<Vec<String>, String> {
    let options = LoadOptions { max_decompressed_size: Some(LARGEST_STREAM), ..LoadOptions::default() };
    let document = Document::load_mem_with_options(file, options)
        .map_err(|error| format!("it is not a PDF, or is damaged ({error})"))?;
    if document.is_encrypted() {
        return Err("it needs a password; save a copy without one".into());
    }
    let (mut reader, mut pages) =
        (Reader { document: &document, fonts: HashMap::new(), unpacked: 0 }, Vec::new());
    let mut length = 0;
    for (number, page) in (1..).zip(document.page_iter()) {
        let text = reader.page(page).map_err(|error| format!("page {number}: {error}"))?;
        length += text.len();
        if reader.unpacked > LARGEST_CONTENT || length > MOST_TEXT {
            return Err(format!("it holds too much; split it before page {number}"));
        }
        pages.push(text);
    }
    Ok(pages)
}

struct Reader<'a> {
    document: &'a Document,
    /// By the address of each font's dictionary, since pages share them.
    fonts: HashMap<usize, Encoding<'a>>,
    unpacked: usize,
}

impl Reader<'_> {
    fn page(&mut self, page: ObjectId) -> lopdf::Result<String> {
        let mut names = BTreeMap::new();
        for (name, font) in self.document.get_page_fonts(page)? {
            let address = std::ptr::from_ref(font).addr();
            if let Entry::Vacant(unknown) = self.fonts.entry(address) {
                unknown.insert(font.get_font_encoding_with_limit(self.document, LARGEST_STREAM)?);
            }
            names.insert(name, address);
        }
        let content = self.document.get_page_content_with_limit(page, LARGEST_STREAM)?;
        self.unpacked += content.len();

        let mut pen = Pen::default();
        for operation in Content::decode(&content)?.operations {
            let operands = &operation.operands[..];
            let number =
                |index: usize| operands.get(index).and_then(|operand| operand.as_float().ok()).unwrap_or(0.0);
            match operation.operator.as_str() {
                "Tf" => {
                    let name = operands.first().and_then(|name| name.as_name().ok());
                    pen.font = name.and_then(|name| self.fonts.get(names.get(name)?));
                }
                "q" => pen.saved.push(pen.font),
                "Q" => pen.font = pen.saved.pop().unwrap_or(pen.font),
                "BT" => (pen.height, pen.is_apart) = (0.0, true),
                "Tm" => pen.height = number(5),
                "Td" | "TD" => {
                    (pen.height, pen.is_apart) = (pen.height + number(1), pen.is_apart || pen.has_kerned)
                }
                "T*" => pen.written_at = f32::NAN,
                "'" | "\"" => {
                    pen.written_at = f32::NAN;
                    pen.show(operands.last())?;
                }
                "Tj" | "TJ" => pen.show(operands.first())?,
                _ => {}
            }
        }
        // This takes ligatures apart.
        let lines = pen.text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        Ok(text
            .nfkc()
            .filter(|&c| c == '\n' || !(c.is_control() || c == char::REPLACEMENT_CHARACTER))
            .collect())
    }
}

#[derive(Default)]
struct Pen<'a> {
    text: String,
    font: Option<&'a Encoding<'a>>,
    saved: Vec<Option<&'a Encoding<'a>>>,
    height: f32,
    written_at: f32,
    /// Whether a space belongs before what comes next.
    is_apart: bool,
    /// Whether the last text came with its own gaps. A writer that gives those moves the pen only between
    /// words, where others move it between letters.
    has_kerned: bool,
}

impl Pen<'_> {
    fn show(&mut self, shown: Option<&Object>) -> lopdf::Result<()> {
        let (Some(font), Some(shown)) = (self.font, shown) else { return Ok(()) };
        if self.written_at != self.height {
            self.text.push('\n');
        } else if self.is_apart {
            self.text.push(' ');
        }
        (self.written_at, self.is_apart, self.has_kerned) = (self.height, false, shown.as_array().is_ok());
        for part in shown.as_array().map_or(std::slice::from_ref(shown), Vec::as_slice) {
            match part {
                Object::String(bytes, _) => font.write_to_string(bytes, &mut self.text)?,
                gap if gap.as_float().is_ok_and(|gap| gap < -WORD_GAP) => self.text.push(' '),
                _ => {}
            }
        }
        Ok(())
    }
}
