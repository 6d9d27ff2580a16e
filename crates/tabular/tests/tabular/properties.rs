//! Seeded round trips, against another implementation where there is one.

use errand_tabular::{Format, ReadOptions};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::{read, try_read};

fn text(rng: &mut Rng) -> String {
    const PIECES: [&str; 20] = [
        "a", "é", "😀", " ", ",", ";", "\t", "\"", "\n", "\r\n", "\r", "0", "1", ".", "=", "\u{85}", "\u{b}",
        "<&", "_x0041_", "\\",
    ];
    (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

/// Rows under a header, each with something in its first cell.
fn grid(rng: &mut Rng) -> Vec<Vec<String>> {
    let width = rng.usize(2..6);
    let mut rows = vec![(0..width).map(|index| format!("h{index}")).collect::<Vec<_>>()];
    for _ in 0..rng.usize(1..8) {
        rows.push((0..width).map(|index| text(rng) + if index == 0 { "k" } else { "" }).collect());
    }
    rows
}

#[test]
fn whatever_the_csv_crate_writes_is_read_and_written_back() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let rows = grid(&mut rng);
        let delimiter = b",;\t"[rng.usize(..3)];
        let style = if rng.bool() { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut writer =
            csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let bytes = writer.into_inner().unwrap();

        let table = read("a.csv", &bytes);
        // Quoted tabs and line breaks can, rarely, line up as rows of a TSV with bare quotes. That is told.
        let is_ambiguous = table.layout.dialect.bare_quotes
            && rows.concat().iter().any(|cell| cell.contains('\t') && cell.contains(['\n', '\r']));
        if is_ambiguous {
            assert!(table.has_note("each line is one row"));
            continue;
        }
        assert_eq!(table.texts(), rows[1..], "seed {seed}");
        assert_eq!(table.copy(Format::Csv), bytes, "seed {seed}");
    }
}

#[test]
fn any_text_survives_a_workbook() {
    for seed in 0..60 {
        let rows = grid(&mut Rng::with_seed(seed));
        let object = |row: &Vec<String>| {
            rows[0].iter().cloned().zip(row.iter().map(|text| json!(text))).collect::<Map<_, _>>()
        };
        let lines: String = rows[1..].iter().map(|row| format!("{}\n", Value::from(object(row)))).collect();
        let workbook = read("a.xlsx", read("a.jsonl", lines).copy(Format::Xlsx));
        assert_eq!(read("a.xlsx", workbook.copy(Format::Xlsx)).texts(), rows[1..], "seed {seed}");
    }
}

#[test]
fn any_objects_survive_json_lines() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut keys = ["a", "b", "A", " a", "", "é"];
        let mut lines = String::new();
        for _ in 0..6 {
            rng.shuffle(&mut keys);
            let count = rng.usize(1..=keys.len());
            let members = keys[..count].iter().map(|&key| {
                let values = [
                    json!(text(&mut rng)),
                    json!(rng.u64(..)),
                    json!(rng.f64()),
                    json!([{}]),
                    json!(null),
                    json!(true),
                ];
                (key.to_owned(), values[rng.usize(..values.len())].clone())
            });
            lines += &format!("{}\n", Value::Object(members.collect()));
        }
        assert_eq!(String::from_utf8(read("a.jsonl", &lines).copy(Format::Jsonl)).unwrap(), lines);
    }
}

#[test]
fn any_text_is_refused_with_its_file_named_or_keeps_its_cells() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let noise: String = (0..rng.usize(..12)).map(|_| text(&mut rng)).collect();
        match try_read("a.csv", &noise, &ReadOptions::default()) {
            Err(error) => assert!(error.to_string().contains("a.csv")),
            Ok(table) => {
                let delimiter = Some(table.layout.dialect.delimiter as u8);
                let options = ReadOptions { delimiter, header_row: Some(0), ..Default::default() };
                let ink = |bytes: &[u8]| {
                    let texts = try_read("a.csv", bytes, &options).unwrap().texts().concat();
                    texts.into_iter().filter(|text| !text.trim().is_empty()).collect::<Vec<_>>()
                };
                assert_eq!(ink(&table.copy(Format::Csv)), ink(noise.as_bytes()), "{noise:?}");
            }
        }
    }
}
