//! Workbooks. `shop.xlsx` is sample data saved by openpyxl; `fixtures/shop.py` makes it.

use std::{
    fs,
    io::{Cursor, Read, Write},
};

use errand_tabular::{Cell, Format, ReadOptions, WriteOptions};
use serde_json::json;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{read, refusal, try_read};

const SHOP: &[u8] = include_bytes!("fixtures/shop.xlsx");
const SHEET: &str = "xl/worksheets/sheet1.xml";

fn part(workbook: &[u8], name: &str) -> String {
    let mut xml = String::new();
    ZipArchive::new(Cursor::new(workbook)).unwrap().by_name(name).unwrap().read_to_string(&mut xml).unwrap();
    xml
}

/// The sample workbook with other XML for its first sheet.
fn with_sheet(xml: &str) -> Vec<u8> {
    let mut source = ZipArchive::new(Cursor::new(SHOP)).unwrap();
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in
        (0..source.len()).filter(|&index| Some(index) != source.index_for_name(SHEET)).collect::<Vec<_>>()
    {
        copy.raw_copy_file(source.by_index_raw(index).unwrap()).unwrap();
    }
    copy.start_file(SHEET, SimpleFileOptions::default()).unwrap();
    copy.write_all(xml.as_bytes()).unwrap();
    copy.finish().unwrap().into_inner()
}

#[test]
fn cells_keep_their_types() {
    let table = read("shop.xlsx", SHOP);
    assert_eq!(table.names(), ["sku", "price", "added", "live", "double", "blurb"]);
    assert_eq!(
        table.values(),
        json!([
            ["1001", 12.5, "2024-01-31", true, null, null],
            ["1002", 3, "2024-02-01T10:30:00", false, null, "Own & <kept>"]
        ])
    );
    assert!(!table.rows[0].cells[4].is_blank());
    assert!(["\"Notes\"", "Spring range", "without a result"].iter().all(|words| table.has_note(words)));
}

#[test]
fn a_sheet_is_chosen_by_name_or_number() {
    let sheet = |name: &str| {
        try_read("a.xlsx", SHOP, &ReadOptions { sheet: Some(name.into()), ..Default::default() })
    };
    assert_eq!(sheet("notes").unwrap().names(), ["note"]);
    assert_eq!(sheet("2").unwrap().names(), ["note"]);
    assert!(sheet("x").err().unwrap().to_string().contains("\"Products\", \"Notes\""));
}

#[test]
fn a_copy_changes_only_the_written_cells() {
    let table = read("shop.xlsx", SHOP);
    let written = [(0, 5, json!("=1+1")), (0, 6, json!(0.5)), (1, 6, json!(["a"]))];
    let bytes = table.try_write(table.options(Format::Xlsx, &["new"]), &written).unwrap();
    let copy = read("a.xlsx", &bytes);
    assert_eq!(copy.names()[6], "new");
    assert_eq!(copy.rows[0].cells[..5], table.rows[0].cells);
    assert_eq!(copy.rows[0].cells[5..], ["=1+1".into(), Cell::Number(0.5)]);
    assert_eq!((copy.rows[1].line, &copy.rows[1].cells[6]), (6, &"[\"a\"]".into()));
    for name in ["xl/styles.xml", "xl/worksheets/sheet2.xml"] {
        assert_eq!(part(&bytes, name), part(SHOP, name));
    }
    assert!(["<pane", "<mergeCell ", "ref=\"A1:G6\""].iter().all(|xml| part(&bytes, SHEET).contains(xml)));
}

#[test]
fn an_export_keeps_titles_and_values_but_no_formula() {
    let table = read("shop.xlsx", SHOP);
    let options = WriteOptions { format: Format::Xlsx, guard_own_cells: true, ..Default::default() };
    let bytes = table.try_write(options, &[]).unwrap();
    let copy = read("a.xlsx", &bytes);
    assert_eq!((copy.values(), &copy.layout.title_rows), (table.values(), &table.layout.title_rows));
    assert!(!part(&bytes, SHEET).contains("<f>"));
}

#[test]
fn replacing_the_first_of_a_shared_formula_leaves_the_rest_working() {
    let table = read(
        "a.xlsx",
        with_sheet(
            r#"<x:worksheet xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><x:sheetData>
            <x:row><x:c t="str"><x:v>a</x:v></x:c><x:c t="str"><x:v>b</x:v></x:c></x:row>
            <x:row><x:c><x:v>1</x:v></x:c><x:c><x:f t="shared" si="0" ref="B2:B3">A2&amp;1</x:f><x:v>11</x:v></x:c></x:row>
            <x:row><x:c t="e"><x:v>#N/A</x:v></x:c><x:c><x:f t="shared" si="0"/><x:v>21</x:v></x:c></x:row>
            </x:sheetData></x:worksheet>"#,
        ),
    );
    let copy =
        read("a.xlsx", table.try_write(table.options(Format::Xlsx, &[]), &[(0, 1, json!(7))]).unwrap());
    assert_eq!(copy.rows[0].cells[1], Cell::Number(7.0));
    assert_eq!(
        copy.rows[1].cells,
        ["#N/A".into(), Cell::Formula("A3&1".into(), Box::new(Cell::Number(21.0)))]
    );
}

#[test]
fn nothing_is_cut_short_or_put_on_the_wrong_row() {
    let table = read("shop.xlsx", SHOP);
    let failure =
        |written: &[_]| table.try_write(table.options(Format::Xlsx, &[]), written).unwrap_err().to_string();
    assert!(failure(&[(0, 5, json!("x".repeat(32_768)))]).contains("line 4: the text for column F"));
    fs::write(&table.path, with_sheet("<worksheet><sheetData/></worksheet>")).unwrap();
    assert!(failure(&[]).contains("has changed since it was read"));
}

#[test]
fn a_damaged_or_oversized_workbook_is_refused() {
    assert!(refusal("a.xlsx", &SHOP[..SHOP.len() / 2]).contains("not a readable XLSX"));
    let sheet = part(SHOP, SHEET);
    assert!(
        refusal("a.xlsx", with_sheet(&sheet[..sheet.find("<row r=\"6\"").unwrap()]))
            .contains("not a readable XLSX")
    );

    let stating = |size: u32| {
        let mut bytes = with_sheet(&sheet);
        let entry = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        bytes
    };
    assert!(refusal("a.xlsx", stating(3 << 30)).contains("unpacks to over 2048 MB"));
    assert!(refusal("a.xlsx", stating(10)).contains("not a readable XLSX"));
}
