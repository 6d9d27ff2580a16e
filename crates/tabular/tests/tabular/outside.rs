//! Public files that other people made.

use std::fs;

use errand_tabular::Format;
use errand_testkit::data::outside;
use serde_json::{Map, Value};

use crate::{read, read_path};

#[test]
fn csv_spectrum_reads_as_its_json_says() {
    let Some(folder) = outside("csv-spectrum") else { return };
    let paths: Vec<_> =
        fs::read_dir(folder.join("csvs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() >= 11);
    for path in paths {
        let json = folder.join("json").join(path.file_name().unwrap()).with_extension("json");
        let expected: Value = serde_json::from_slice(&fs::read(json).unwrap()).unwrap();
        let original = read_path(&path);
        for table in [&read("a.csv", original.copy(Format::Csv)), &original] {
            let object = |row: Vec<String>| {
                table
                    .names()
                    .into_iter()
                    .map(String::from)
                    .zip(row.into_iter().map(Value::from))
                    .collect::<Map<_, _>>()
            };
            assert_eq!(table.texts().into_iter().map(object).collect::<Value>(), expected, "{path:?}");
        }
    }
}

#[test]
fn magento_exports_come_through_whole() {
    let Some(folder) = outside("catalog-magento") else { return };
    let records = |bytes: &[u8]| -> Vec<csv::StringRecord> {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(bytes)
            .records()
            .map(Result::unwrap)
            .collect()
    };
    for (name, rows) in
        [("products.csv", 1994), ("products_gear_bags.csv", 14), ("products_reviews.csv", 500)]
    {
        let table = read_path(&folder.join(name));
        assert_eq!(table.rows.len(), rows);
        assert!(records(&table.copy(Format::Csv)) == records(&fs::read(&table.path).unwrap()), "{name}");
        assert!(read("a.xlsx", table.copy(Format::Xlsx)).values() == table.values(), "{name}");
    }
}

#[test]
fn sentences_with_bare_quotes_come_through_row_for_row() {
    let Some(folder) = outside("sentiment-uci") else { return };
    for name in ["amazon_cells_labelled.txt", "imdb_labelled.txt"] {
        let table = read_path(&folder.join(name));
        assert_eq!((table.rows.len(), table.layout.columns.len()), (1000, 2));
        assert!(table.copy(Format::Tsv) == fs::read(&table.path).unwrap(), "{name}");
    }
}
