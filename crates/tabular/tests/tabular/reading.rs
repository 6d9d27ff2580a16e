//! CSV and TSV as people save them.

use errand_tabular::{Format, ReadOptions, limits};
use serde_json::json;

use crate::{read, refusal, try_read};

#[test]
fn every_spelling_of_a_table_reads_alike_and_is_written_back_byte_for_byte() {
    for text in [
        "id,name,price\n1,\"Mug, red\",2.5\n2,Pen,3\n",
        "\u{feff}id,name,price\r\n1,\"Mug, red\",2.5\r\n2,Pen,3\r\n",
        "id,name,price\r1,\"Mug, red\",2.5\r2,Pen,3\r",
        "id;name;price\n1;Mug, red;2,5\n2;Pen;3\n",
        "id\tname\tprice\n1\tMug, red\t2.5\n2\tPen\t3\n",
        "id|name|price\n1|Mug, red|2.5\n2|Pen|3\n",
        "sep=^\nid^name^price\n1^Mug, red^2.5\n2^Pen^3\n",
        "id, name, price\n1,\" Mug, red\", 2.5\n2, Pen, 3\n",
        "\"id\",\"name\",\"price\"\n\"1\",\"Mug, red\",\"2.5\"\n\"2\",\"Pen\",\"3\"\n",
        "id ,name ,price ,\n1,\"Mug, red\",2.5,\n2,Pen,3,\n",
        "Stock, March\n\nid;name;price\n1;Mug, red;2,5\n2;Pen;3\n",
        "Stock,,\n,,\nid,name,price\n1,\"Mug, red\",2.5\n2,Pen,3\n",
        "Exported,2024-01-31\nShop,Sample\nid,name,price\n1,\"Mug, red\",2.5\n2,Pen,3\n",
        "Item,,Money\nid,name,price\n1,\"Mug, red\",2.5\n2,Pen,3\n",
    ] {
        let table = read("a.csv", text);
        assert_eq!(table.names(), ["id", "name", "price"], "{text}");
        assert_eq!(table.values(), json!([[1, "Mug, red", 2.5], [2, "Pen", 3]]), "{text}");
        assert_eq!(table.has_note("--header-row"), !table.layout.title_rows.is_empty());
        assert_eq!(String::from_utf8(table.copy(Format::Csv)).unwrap(), text);
    }
}

#[test]
fn a_space_may_stand_before_a_quote_where_one_follows_every_separator() {
    assert_eq!(read("a.csv", "a, b\nx, \"y, z\"\nv,w\n").values(), json!([["x", "y, z"], ["v", "w"]]));
}

#[test]
fn blank_rows_are_skipped_and_lines_still_count() {
    let table = read("a.csv", "\na,b\n\n\"x\ny\",1\n  \n,\nz,2");
    assert_eq!(table.rows.iter().map(|row| row.line).collect::<Vec<_>>(), [4, 8]);
}

#[test]
fn repeated_and_blank_headers_get_names_but_are_written_as_they_were() {
    let table = read("a.csv", ",tag,tag,tag_2, \nu,v,w,x,y\n");
    assert_eq!(table.names(), ["column_1", "tag", "tag_3", "tag_2", "column_5"]);
    assert!(table.has_note("tag_3"));
    assert_eq!(table.enriched(&[json!(1)]), ",tag,tag,tag_2, ,new\nu,v,w,x,y,1\n");
}

#[test]
fn long_rows_add_columns_and_short_ones_are_padded() {
    let table = read("a.csv", "a,b\nx\nx,y,z,\nx,y\n");
    assert_eq!(table.names(), ["a", "b", "column_3"]);
    assert!(table.has_note("line 3 has 3 cells"));
    assert_eq!(table.enriched(&[json!(1)]), "a,b,,new\nx,,,1\nx,y,z,\nx,y,,\n");
}

#[test]
fn rows_of_data_are_not_taken_for_titles() {
    assert_eq!(read("a.csv", "text,stars\n\"two\nlines\",4\n\nfine,n/a\ngood,5\n").rows.len(), 3);
    assert_eq!(read("a.csv", "text,\n\"two\nlines\",\nfine,x\ngood,y\n").rows.len(), 3);
    assert_eq!(read("a.csv", "Exported,2024-01-31\n\nid,name\n1,Pen\n").names(), ["id", "name"]);
}

#[test]
fn one_column_stays_one_column() {
    let table = read("a.csv", "review\nGood; cheap\nBad\n\"So, so\"\nA | B\n");
    assert_eq!(table.values(), json!([["Good; cheap"], ["Bad"], ["So, so"], ["A | B"]]));
}

#[test]
fn a_first_row_of_data_is_not_taken_for_a_header_unless_asked() {
    let text = "Good\t1\nBad\t0\n";
    let table = read("a.txt", text);
    assert_eq!(table.names(), ["column_1", "column_2"]);
    assert!(table.has_note("--header-row 1"));
    assert_eq!(table.enriched(&[json!("x")]), "Good\t1\tx\nBad\t0\t\n");
    let asked = |row| try_read("a.txt", text, &ReadOptions { header_row: Some(row), ..Default::default() });
    assert_eq!(asked(2).unwrap().names(), ["Bad", "0"]);
    assert!(asked(3).err().unwrap().to_string().contains("--header-row"));
    assert_eq!(read("a.csv", "shop,2023,2024\nA,5,6\n").names(), ["shop", "2023", "2024"]);
}

#[test]
fn a_stray_quote_never_swallows_rows_silently() {
    assert!(refusal("a.csv", "a,b\nw,x\ny,\"open\nz,z\n").contains("line 3: a cell opens with a quote"));
    assert!(
        refusal("a.csv", "a,b\ny,\"open\nz,z\nq,\"fine\"\n").contains("line 2: a cell opens with a quote")
    );
    assert!(read("a.csv", "a,b,c\nx,\"open,y\nx,y,z\nx,12\",y\n").has_note("lines 2 to 4"));
    let table = read("a.csv", "a,b\n12\" pan,\"Best\" mug\n");
    assert_eq!(table.values(), json!([["12\" pan", "\"Best\" mug"]]));
}

#[test]
fn a_tsv_may_quote_its_cells_or_hold_bare_quotes() {
    let bare = "text\tn\n\"Whole\"\t1\n\"Open\u{85}\t2\nshut\"\t3\n";
    let table = read("a.tsv", bare);
    assert_eq!(table.values(), json!([["\"Whole\"", 1], ["\"Open\u{85}", 2], ["shut\"", 3]]));
    assert_eq!(table.copy(Format::Tsv), bare.as_bytes());
    assert!(
        table.enriched(&[json!("a\nb"), json!("\"=1\"")]).contains("1\ta\\nb\n\"Open\u{85}\t2\t'\"=1\"\n")
    );
    assert_eq!(read("a.tsv", "a\t\"b\nc\"\td\nx\ty\tz\n").names(), ["a", "b\nc", "d"]);
    let quoted = read("a.tsv", "text\tn\n\"Two\nlines \"\"here\"\"\"\t1\n");
    assert_eq!(quoted.values(), json!([["Two\nlines \"here\"", 1]]));
}

#[test]
fn other_encodings_are_declared_never_guessed() {
    let latin = b"name\nTea\nCaf\xe9\n";
    let message = refusal("a.csv", latin);
    assert!(message.contains("a.csv, line 3") && message.contains("--encoding"), "{message}");
    let named = |name: &str| {
        try_read("a.csv", latin, &ReadOptions { encoding: Some(name.into()), ..Default::default() })
    };
    assert_eq!(named("latin1").unwrap().enriched(&[json!("茶")]), "\u{feff}name,new\nTea,茶\nCafé,\n");
    assert_eq!(named("shift_jis").err().unwrap().line(), Some(3));
    assert!(named("klingon").is_err());
    let utf16: Vec<u8> = "\u{feff}a\tb\r\né\tx\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("a.txt", utf16).values(), json!([["é", "x"]]));
}

#[test]
fn what_is_no_table_or_is_past_a_limit_is_refused_by_name() {
    assert!(refusal("a.csv", " \n,,\n").contains("empty"));
    assert!(refusal("a.xls", b"\xd0\xcf\x11\xe0").contains("save it as .xlsx"));
    assert!(refusal("a.xlsx", "a,b\n").contains("--input-format csv"));
    assert!(refusal("a.csv", "a,".repeat(limits::COLUMNS)).contains("4096 columns"));
    let endless = format!("a,b\nx,\"{}", format!("{}\n", "x".repeat(1 << 20)).repeat(17));
    assert!(refusal("a.csv", endless).contains("line 2: the row is longer than 16 MB"));
}
