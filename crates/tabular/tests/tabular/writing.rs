//! Written values, and the file that they land in.

use std::{fs, io};

use errand_tabular::{Field, Format, WriteOptions, Writer};
use serde_json::json;

use crate::read;

#[test]
fn written_values_follow_the_file() {
    let table = read("a.csv", "p;q\r\n1,5;a\r\n2;b\r\n3;c\r\n");
    assert_eq!(
        table.enriched(&[json!(-0.25), json!(["a", 1.5]), json!(true)]),
        "p;q;new\r\n1,5;a;-0,25\r\n2;b;\"[\"\"a\"\",1.5]\"\r\n3;c;true\r\n"
    );
    assert_eq!(read("a.csv", "a,b,\nx,y,\n").enriched(&[json!(1)]), "a,b,,new\nx,y,,1\n");
}

#[test]
fn written_text_cannot_run_as_a_formula() {
    let table = read("a.csv", "a\n=1+1\n");
    for text in ["=A1", "+A1", "-2+3+cmd|x", "@SUM(1)", " =A1", "\t=A1", "＝A1", "-inf"] {
        assert_eq!(table.enriched(&[json!(text)]), format!("a,new\n=1+1,'{text}\n"));
    }
    for text in ["+15005550006", "+1 (500) 555-0006", "-5", "-1.5e-3", "-", "a=b"] {
        assert_eq!(table.enriched(&[json!(text)]), format!("a,new\n=1+1,{text}\n"));
    }
}

#[test]
fn an_export_guards_the_files_own_text_too() {
    let table = read("a.csv", "=h,b\n=1+1,-5\n");
    let options = WriteOptions { guard_own_cells: true, ..table.options(Format::Csv, &["@new"]) };
    assert_eq!(table.try_write(options, &[]).unwrap(), b"'=h,b,'@new\n'=1+1,-5,\n");
}

#[test]
fn any_format_is_written_from_any_other() {
    let formats = [Format::Csv, Format::Tsv, Format::Xlsx, Format::Jsonl];
    let original = read(
        "a.csv",
        "zip,n,ok,day,text\n01234,1.5,true,2024-01-31,\"a\t\"\"b\"\"\nc\"\n99999,,false,2024-02-01T10:30:00,<&>\n",
    );
    for first in formats {
        let table = read(&format!("a.{first}"), original.copy(first));
        for second in formats {
            let copy = read(&format!("a.{second}"), table.copy(second));
            assert_eq!(
                (copy.names(), copy.values()),
                (original.names(), original.values()),
                "{first} to {second}"
            );
        }
    }
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let table = read("a.csv", "a\nx\n");
    let start = || {
        let mut writer = Writer::create(&table.path, &table.layout, table.options(Format::Csv, &[])).unwrap();
        writer.write_row(2, &[Field::Written(&json!("y"))]).unwrap();
        writer
    };
    let permissions = fs::metadata(&table.path).unwrap().permissions();
    drop(start());
    assert_eq!(fs::read(&table.path).unwrap(), b"a\nx\n");
    start().finish().unwrap();
    assert_eq!(fs::read(&table.path).unwrap(), b"a\ny\n");
    assert_eq!(fs::read_dir(table.folder.path()).unwrap().count(), 1);
    table.copy(Format::Csv);
    assert_eq!(fs::metadata(table.folder.path().join("out")).unwrap().permissions(), permissions);
}

#[test]
fn a_closed_pipe_is_told_from_other_errors() {
    let table = read("a.csv", "a\nx\n");
    for format in [Format::Csv, Format::Jsonl, Format::Xlsx] {
        let (_, pipe) = io::pipe().unwrap();
        let mut writer =
            Writer::to_stream(Box::new(pipe), &table.layout, table.options(format, &[])).unwrap();
        assert!(!writer.write_row(2, &[]).unwrap_err().is_broken_pipe());
        writer.write_row(2, &[Field::Own(&table.rows[0].cells[0])]).unwrap();
        assert!(writer.finish().unwrap_err().is_broken_pipe());
    }
}
