//! From a file to its passages, by the ending of its name.

use errand_runs::html::{self, Genre, Heading};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{
    passages::{Passage, cut, under_headings},
    pdf,
};

const MOST_PASSAGES: usize = 50_000;

pub(super) fn passages(name: &str, file: &[u8]) -> Result<Vec<Passage>, String> {
    let ending = name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default();
    let passages = match ending.as_str() {
        "md" | "markdown" => markdown(&decode(file)?),
        "txt" | "text" => under_headings(&decode(file)?, &[]),
        "html" | "htm" => {
            let (text, headings) = html::read(&decode(file)?, Genre::Article);
            under_headings(&text, &headings)
        }
        "pdf" => {
            let pages = pdf::pages(file)?;
            let on = |page| move |text| Passage { heading: String::new(), text, page: Some(page) };
            (1..).zip(&pages).flat_map(|(page, text)| cut(text).map(on(page))).collect()
        }
        _ => return Err("a document's name must end in .md, .txt, .html or .pdf".into()),
    };
    if passages.len() > MOST_PASSAGES {
        return Err(format!("it has over {MOST_PASSAGES} passages; split it"));
    }
    match (passages.is_empty(), ending.as_str()) {
        (false, _) => Ok(passages),
        (true, "pdf") => Err("it has no text; if it is a scan, run it through text recognition first".into()),
        (true, _) => Err("it has no text".into()),
    }
}

/// UTF-8, or UTF-16 with a byte order mark.
fn decode(file: &[u8]) -> Result<String, String> {
    let (text, _, is_faulty) = encoding_rs::UTF_8.decode(file);
    if is_faulty || text.contains('\0') {
        return Err("it is not UTF-8 text; save it as UTF-8".into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn markdown(text: &str) -> Vec<Passage> {
    let (mut headings, mut open) = (Vec::new(), None);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading { level: level as usize, title: String::new(), range });
            }
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.title.push_str(&words),
            (Event::SoftBreak | Event::HardBreak, Some(heading)) => heading.title.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    under_headings(text, &headings)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, file: impl AsRef<[u8]>) -> Vec<(String, String)> {
        passages(name, file.as_ref())
            .unwrap()
            .into_iter()
            .map(|passage| (passage.heading, passage.text))
            .collect()
    }

    #[test]
    fn a_document_reads_the_same_however_it_is_saved() {
        let clean = "Hello.\n\n# Returns\n\n## Café & bar\n\nThirty days.\n\n# Sizes\n\nThey run small.\n";
        let wanted = [("", "Hello."), ("Returns › Café & bar", "Thirty days."), ("Sizes", "They run small.")];
        let wanted = wanted.map(|(heading, text)| (heading.to_owned(), text.to_owned()));
        let utf16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let page = "<head><title>x</title></head><script>var h = '<h1>no</h1>'</script>Hello.<H1 class=a>Returns</H1>\
                    <h2>Caf&eacute; &amp;\n<b>bar</b></h2><p>Thirty days.<h1>Sizes<p>They run small.";
        for (name, file) in [
            ("a.md", clean.as_bytes()),
            ("A.MD", format!("\u{feff}{}", clean.replace('\n', "\r\n")).as_bytes()),
            ("a.markdown", clean.replace('\n', "\r").as_bytes()),
            ("a.md", clean.replace("# Sizes", "*Sizes*\n===").as_bytes()),
            ("a.md", &utf16),
            ("a.html", page.as_bytes()),
        ] {
            assert_eq!(read(name, file), wanted, "{name}");
        }
    }

    #[test]
    fn a_page_keeps_its_tables_and_links_but_not_its_menu() {
        let page = "<nav><a href=/>Home</a></nav><table><tr><th>Size<th>Chest<tr><td>M</td> <td>96</td></table>\
                    See <a href='https://example.com/fit'>the guide</a>.";
        assert_eq!(
            read("a.htm", page)[0].1,
            "Size | Chest\nM | 96\n\nSee the guide (https://example.com/fit)."
        );
    }

    #[test]
    fn code_has_no_headings() {
        assert_eq!(read("a.md", "```\n# comment\n```"), [(String::new(), "```\n# comment\n```".to_owned())]);
    }

    #[test]
    fn what_cannot_be_read_is_explained() {
        for (name, file, cause) in [
            ("a.docx", &b"PK"[..], "must end in"),
            ("a.txt", b"caf\xe9", "save it as UTF-8"),
            ("a.txt", b" \n", "no text"),
            ("a.pdf", b"<html>", "not a PDF"),
        ] {
            let fault = passages(name, file).unwrap_err();
            assert!(fault.contains(cause), "{fault}");
        }
    }
}
