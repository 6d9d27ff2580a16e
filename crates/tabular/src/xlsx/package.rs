//! The ZIP archive around a workbook's parts.

use std::{
    fs::File,
    io::{self, BufReader, Seek, Write},
};

use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event},
};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{cells::escape, damaged};
use crate::{
    error::{Fault, Result},
    limits,
};

pub(super) struct Package {
    archive: ZipArchive<BufReader<File>>,
    names: Vec<String>,
    pub checksum: u32,
}

impl Package {
    /// Opens a workbook, unless it would unpack to more than the limits allow.
    pub fn open(file: File) -> Result<Self> {
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let names = archive.file_names().map(|name| Ok(name?.into_owned())).collect::<Result<Vec<_>>>()?;
        let (mut total, mut checksum) = (0u64, 0u32);
        for (index, name) in names.iter().enumerate() {
            let part = archive.by_index_raw(index)?;
            total = total.saturating_add(part.size());
            checksum = checksum.rotate_left(1) ^ part.crc32();
            let (what, limit) = match part.size() {
                _ if total > limits::WORKBOOK_BYTES => ("the workbook", limits::WORKBOOK_BYTES),
                size if size > limits::WORKBOOK_PART_BYTES && !name.contains("worksheets/") => {
                    (name.as_str(), limits::WORKBOOK_PART_BYTES)
                }
                _ => continue,
            };
            let limit = limit >> 20;
            return Err(Fault::new(format!(
                "{what} unpacks to over {limit} MB, the limit; save the sheet as CSV"
            )));
        }
        Ok(Self { archive, names, checksum })
    }

    /// Copies every part but one sheet's, and returns that part's name and its XML.
    pub fn copy_around(mut self, sheet: &str, copy: &mut ZipWriter<File>) -> Result<(String, File)> {
        let workbook = self.related("", |link| {
            attribute(link, "Type").is_some_and(|kind| kind.ends_with("/officeDocument"))
        })?;
        let id = self.find(&workbook, |tag| {
            let is_wanted = tag.local_name().as_ref() == "sheet" && attribute(tag, "name")? == sheet;
            attribute(tag, "id").filter(|_| is_wanted)
        })?;
        let sheet = self.related(&workbook, |link| attribute(link, "Id").as_ref() == Some(&id))?;

        for (index, name) in self.names.iter().enumerate() {
            if *name == sheet || is_calculation_chain(name) {
                continue;
            }
            if *name == workbook || *name == links_of(&workbook) || name == "[Content_Types].xml" {
                copy.start_file(name, SimpleFileOptions::default())?;
                ask_for_recalculation(BufReader::new(self.archive.by_index(index)?), copy)?;
            } else {
                copy.raw_copy_file(self.archive.by_index_raw(index)?)?;
            }
        }
        let mut xml = tempfile::tempfile()?;
        io::copy(&mut self.archive.by_name(&sheet)?, &mut xml)?;
        xml.rewind()?;
        Ok((sheet, xml))
    }

    /// The part that one of `from`'s links leads to.
    fn related(&mut self, from: &str, is_wanted: impl Fn(&BytesStart<'_>) -> bool) -> Result<String> {
        let target =
            self.find(&links_of(from), |link| attribute(link, "Target").filter(|_| is_wanted(link)))?;
        let path = match target.strip_prefix('/') {
            Some(absolute) => absolute.to_owned(),
            None => format!("{}{target}", split_folder(from).0),
        };
        let name = self.names.iter().find(|name| name.replace('\\', "/").eq_ignore_ascii_case(&path));
        name.cloned().ok_or_else(|| damaged(format!("{path} is missing")))
    }

    fn find(&mut self, part: &str, pick: impl Fn(&BytesStart<'_>) -> Option<String>) -> Result<String> {
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(self.archive.by_name(part)?));
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            match xml.read_event_into(&mut buffer)? {
                Event::Start(tag) | Event::Empty(tag) if let Some(found) = pick(&tag) => return Ok(found),
                Event::Eof => return Err(damaged(format!("{part} does not lead to the sheet"))),
                _ => {}
            }
        }
    }
}

fn split_folder(part: &str) -> (&str, &str) {
    part.split_at(part.rfind('/').map_or(0, |slash| slash + 1))
}

fn links_of(part: &str) -> String {
    let (folder, name) = split_folder(part);
    format!("{folder}_rels/{name}.rels")
}

fn is_calculation_chain(part: &str) -> bool {
    split_folder(part).1 == "calcChain.xml"
}

/// Copies a part so that formulas see the filled cells when the workbook is next opened. The list
/// of formula cells goes, because Excel rebuilds a missing one but calls a stale one damage.
fn ask_for_recalculation(part: impl io::BufRead, out: &mut impl Write) -> Result<()> {
    let mut xml = quick_xml::Reader::from_reader(part);
    let mut copy = quick_xml::Writer::new(Vec::new());
    let mut buffer = Vec::new();
    let names_chain = |tag: &BytesStart<'_>| {
        attribute(tag, "PartName")
            .or_else(|| attribute(tag, "Target"))
            .is_some_and(|part| is_calculation_chain(&part))
    };
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Eof => return Ok(out.write_all(&copy.into_inner())?),
            Event::Empty(tag) if names_chain(&tag) => {}
            Event::Start(tag) if names_chain(&tag) => {
                _ = xml.read_to_end_into(tag.name(), &mut Vec::new())?
            }
            Event::Empty(tag) if tag.local_name().as_ref() == "calcPr" => {
                let tag = without(&tag, &["fullCalcOnLoad"]).with_attributes([("fullCalcOnLoad", "1")]);
                copy.write_event(Event::Empty(tag))?;
            }
            event => copy.write_event(event)?,
        }
    }
}

pub(super) fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = tag
        .attributes()
        .with_checks(false)
        .flatten()
        .find(|found| found.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

/// A copy of a tag that lacks some attributes.
pub(super) fn without(tag: &BytesStart<'_>, names: &[&str]) -> BytesStart<'static> {
    let kept = tag.attributes().flatten().filter(|found| !names.contains(&found.key.0));
    BytesStart::new(tag.name().0.to_owned()).with_attributes(kept)
}

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const LINKS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const TYPES: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;

/// The styles of an empty workbook, by their index in its `cellXfs`.
pub(super) mod style {
    pub const HEADER: u32 = 1;
    pub const DATE: u32 = 2;
    pub const DATE_TIME: u32 = 3;
    pub const TIME: u32 = 4;
}

/// Writes every part of an empty workbook but its one sheet, and returns that part's name and XML.
pub(super) fn empty_around(sheet: &str, out: &mut ZipWriter<File>) -> Result<(String, String)> {
    let mut name = String::new();
    escape(sheet, &mut name);
    let link =
        |id, kind, target| format!(r#"<Relationship Id="{id}" Type="{LINKS}/{kind}" Target="{target}"/>"#);
    let links = |all: &[String]| {
        format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{}</Relationships>"#, all.concat())
    };
    let types = format!(
        r#"<Types xmlns="{PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{TYPES}.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{TYPES}.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{TYPES}.styles+xml"/>
</Types>"#
    );
    let workbook = format!(
        r#"<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">
<sheets><sheet name="{name}" sheetId="1" r:id="rId1"/></sheets>
</workbook>"#
    );
    let parts = [
        ("[Content_Types].xml", types),
        ("_rels/.rels", links(&[link("rId1", "officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", workbook),
        (
            "xl/_rels/workbook.xml.rels",
            links(&[
                link("rId1", "worksheet", "worksheets/sheet1.xml"),
                link("rId2", "styles", "styles.xml"),
            ]),
        ),
        ("xl/styles.xml", include_str!("styles.xml").to_owned()),
    ];
    for (part, xml) in parts {
        out.start_file(part, SimpleFileOptions::default())?;
        out.write_all(format!("{DECLARATION}\n{xml}").as_bytes())?;
    }
    let xml = format!(
        r#"{DECLARATION}
<worksheet xmlns="{MAIN}"><sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData/></worksheet>"#
    );
    Ok(("xl/worksheets/sheet1.xml".to_owned(), xml))
}
