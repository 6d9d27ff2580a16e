//! What a column's cells mean.

use errand_tabular::{Cell, Kind, ReadOptions};
use serde_json::{Value, json};

use crate::{Table, read, try_read};

fn column(delimiter: char, cells: &[&str], decimal: Option<char>) -> (Table, Value) {
    let rows: String = cells.iter().map(|cell| format!("x{delimiter}\"{cell}\"\n")).collect();
    let options = ReadOptions { decimal, ..Default::default() };
    let table = try_read("a.csv", format!("k{delimiter}v\n{rows}"), &options).unwrap();
    let values = table.values().as_array().unwrap().iter().map(|row| row[1].clone()).collect();
    (table, values)
}

#[test]
fn a_column_is_typed_when_every_cell_survives() {
    for (delimiter, cells, kind, values) in [
        (
            ',',
            &["1", " -2 ", "", "0.125", "1.5E+3", "3.0"][..],
            Kind::Number,
            json!([1, -2, null, 0.125, 1500, 3]),
        ),
        (',', &["1,234.5", "2,000"], Kind::Number, json!([1234.5, 2000])),
        (';', &["1.234,5", "1.234", "1\u{a0}000,25"], Kind::Number, json!([1234.5, 1234, 1000.25])),
        (',', &["TRUE", "false"], Kind::Boolean, json!([true, false])),
        (
            ',',
            &["2024-01-31", "2024/2/1", "3 Feb 2024"],
            Kind::Time,
            json!(["2024-01-31", "2024-02-01", "2024-02-03"]),
        ),
        (',', &["01/02/2024", "31/01/2024 9:30"], Kind::Time, json!(["2024-02-01", "2024-01-31T09:30:00"])),
        (',', &["01/02/2024", "1/31/2024 1:05 PM"], Kind::Time, json!(["2024-01-02", "2024-01-31T13:05:00"])),
        (';', &["01.02.2024"], Kind::Time, json!(["2024-02-01"])),
        (',', &["2024-01-31 10:00:00 -0500"], Kind::Time, json!(["2024-01-31T10:00:00-05:00"])),
    ] {
        let (table, found) = column(delimiter, cells, None);
        assert_eq!((table.layout.columns[1].kind, found), (kind, values));
        assert_eq!(table.layout.notes, [""; 0]);
    }
}

#[test]
fn codes_and_ids_stay_text() {
    for cell in [
        "01234",
        "+15005550006",
        "4006381333931",
        "12345678901234567890",
        "12E3",
        "612 345 678",
        "NaN",
        "1e+999",
    ] {
        assert_eq!(column(';', &["7", cell], None).1, json!(["7", cell]));
    }
    assert_eq!(column(',', &["2024-02-30", "1.2.24"], None).0.layout.columns[1].kind, Kind::String);
}

#[test]
fn what_is_ambiguous_is_never_guessed_silently() {
    for (delimiter, cell, words) in [
        (';', "1.234", "--decimal"),
        (',', "1,234", "--decimal"),
        (',', "3,4", "--decimal"),
        (',', "01/02/2024", "day or the month"),
    ] {
        let (table, values) = column(delimiter, &[cell], None);
        assert_eq!(values, json!([cell]));
        assert!(table.has_note(words) && table.has_note("line 2"), "{cell}");
    }
    assert_eq!(column(';', &["1.234"], Some(',')).1, json!([1234]));
    assert_eq!(column(';', &["1.234"], Some('.')).1, json!([1.234]));
    let shown_elsewhere = read("a.csv", "a;b\n1.234;0,5\n");
    assert_eq!(shown_elsewhere.values(), json!([[1234, 0.5]]));
    assert!(shown_elsewhere.has_note("--decimal"));
    assert!(column(',', &["$1.50", "$2"], None).0.has_note("not a plain number"));
    assert!(column(',', &["1", "2", "n/a"], None).0.has_note("\"n/a\" on line 4"));
}

#[test]
fn a_column_is_found_by_its_name_or_its_only_likeness() {
    let layout = read("a.csv", "Title,sku,SKU\n").layout;
    assert_eq!([" title ", "SKU", "Sku", "x"].map(|name| layout.find(name)), [Some(0), Some(2), None, None]);
}

#[test]
fn absorbing_a_second_file_misreads_neither() {
    let mut layout = read("a.csv", "n;price;zip;later\n1;1.234,5;12345;\n").layout;
    let second = read("b.csv", "extra,Price,zip,n,later\nx,1.25,01234,2.5,true\n").layout;
    assert_eq!(layout.absorb(&second), [4, 1, 2, 0, 3]);
    let value = |index: usize, text: &str| layout.columns[index].value(&Cell::from(text));
    assert_eq!([value(0, "1"), value(0, "2.5")], [json!(1), json!(2.5)]);
    let adopted = layout.columns[1].adopt("1.25".into(), &second.columns[1]);
    assert_eq!([value(1, "1.234,5"), layout.columns[1].value(&adopted)], [json!(1234.5), json!(1.25)]);
    assert_eq!([value(2, "01234"), value(3, "true")], [json!("01234"), json!(true)]);
}

#[test]
fn the_stored_form_of_cells_is_fixed() {
    let stored = r#"[null,"a",1.5,true,{"time":"2024-01-31"},{"json":"[1]"},{"formula":["A1",2.0]},{"moved":[0,"b"]}]"#;
    let cells: Vec<Cell> = serde_json::from_str(stored).unwrap();
    assert_eq!(
        cells.iter().map(Cell::text).collect::<Vec<_>>(),
        ["", "a", "1.5", "true", "2024-01-31", "[1]", "2", "b"]
    );
    assert_eq!(serde_json::to_string(&cells).unwrap(), stored);
}
