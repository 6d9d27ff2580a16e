//! Reads one worksheet as rows.

use std::{
    fs::File,
    io::{BufReader, Seek},
    mem,
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread, vec,
};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use jiff::civil::{Date, Time};

use super::{ROWS, Sheet, damaged, package::Package};
use crate::{
    Cell, Format, Layout, Row,
    error::{Fault, Result},
    limits,
};

type Workbook = Xlsx<BufReader<File>>;
/// Some rows; none at all marks the end of the sheet.
type Batch = Result<Vec<Row>>;

const BATCH_BYTES: usize = 1 << 18;

/// Calamine's cell reader borrows its workbook, so the two live on a thread of their own.
pub(crate) struct Rows {
    batches: Option<Receiver<Batch>>,
    batch: vec::IntoIter<Row>,
    first_unsaved_result: Option<u64>,
}

impl Rows {
    pub fn open(mut file: File, wanted: Option<&str>, layout: &mut Layout) -> Result<Self> {
        let checksum = Package::open(file.try_clone()?)?.checksum;
        file.rewind()?;
        let mut workbook = Xlsx::new(BufReader::new(file))?;
        let name = choose_sheet(&mut workbook, wanted, &mut layout.notes)?;
        layout.format = Format::Xlsx;
        layout.sheet = Some(Sheet { name: name.clone(), header_row: 0, checksum });

        let (sender, batches) = sync_channel(2);
        thread::Builder::new().name("xlsx".to_owned()).spawn(move || {
            let _ = sender.send(send_rows(&mut workbook, &name, &sender).map(|()| Vec::new()));
        })?;
        Ok(Self { batches: Some(batches), batch: Vec::new().into_iter(), first_unsaved_result: None })
    }

    pub fn next(&mut self) -> Result<Option<Row>> {
        if let (0, Some(batches)) = (self.batch.len(), &self.batches) {
            let batch = batches.recv().map_err(|_| damaged("its sheet breaks off"))??;
            if batch.is_empty() {
                self.batches = None;
            }
            self.batch = batch.into_iter();
        }
        let Some(row) = self.batch.next() else { return Ok(None) };
        if row.cells.iter().any(|cell| matches!(cell, Cell::Formula(_, result) if **result == Cell::Blank)) {
            self.first_unsaved_result.get_or_insert(row.line);
        }
        Ok(Some(row))
    }

    pub fn note(&self) -> Option<String> {
        self.first_unsaved_result.map(|line| {
            format!(
                "some formulas (the first on line {line}) were saved without a result and have no value; to \
                 give them one, open the file in a spreadsheet and save it"
            )
        })
    }
}

/// The sheet that was asked for, or else the first visible one with something in it.
fn choose_sheet(workbook: &mut Workbook, wanted: Option<&str>, notes: &mut Vec<String>) -> Result<String> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = sheets.iter().map(|sheet| format!("{:?}", sheet.name)).collect::<Vec<_>>().join(", ");
    if let Some(wanted) = wanted {
        let named =
            sheets.iter().find(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let sheet = named.or_else(|| sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?));
        let missing = || Fault::new(format!("there is no sheet {wanted:?}; give --sheet one of {names}"));
        return sheet.map(|sheet| sheet.name.clone()).ok_or_else(missing);
    }
    sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
    for sheet in &sheets {
        let mut cells = workbook.worksheet_cells_reader(&sheet.name)?;
        while let Some(cell) = cells.next_cell()? {
            if *cell.get_value() != DataRef::Empty {
                if sheets.len() > 1 {
                    notes.push(format!(
                        "sheet {:?} is read; for another of {names}, give --sheet",
                        sheet.name
                    ));
                }
                return Ok(sheet.name.clone());
            }
        }
    }
    Err(Fault::new("the workbook is empty: it has no header and no rows"))
}

fn send_rows(workbook: &mut Workbook, name: &str, sender: &SyncSender<Batch>) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut batch: Vec<Row> = Vec::new();
    let (mut line, mut row_bytes, mut batch_bytes) = (0, 0, 0);
    while let Some(found) = cells.next_cell_with_formula()? {
        let cell = match (found.formula, cell(found.value)) {
            (Some(formula), result) => Cell::Formula(formula, Box::new(result)),
            (None, cell) if cell.is_empty() => continue,
            (None, cell) => cell,
        };
        let (next_line, column) = (u64::from(found.pos.0) + 1, found.pos.1 as usize);
        if next_line < line || next_line > ROWS {
            return Err(damaged(format!("row {next_line} is out of place")));
        }
        if next_line > line {
            if batch_bytes > BATCH_BYTES {
                batch_bytes = 0;
                if sender.send(Ok(mem::take(&mut batch))).is_err() {
                    return Ok(());
                }
            }
            (line, row_bytes) = (next_line, 0);
            batch.push(Row { line, cells: Vec::new() });
        }
        let bytes = if let Cell::Text(text) = cell.content() { text.len() } else { 0 };
        row_bytes += bytes;
        limits::check_row_bytes(row_bytes, line)?;
        limits::check_columns(column + 1, line)?;
        if let Some(Row { cells, .. }) = batch.last_mut() {
            let missing = (column + 1).saturating_sub(cells.len());
            batch_bytes += bytes + missing * size_of::<Cell>();
            cells.resize(cells.len() + missing, Cell::Blank);
            cells[column] = cell;
        }
    }
    if !batch.is_empty() {
        let _ = sender.send(Ok(batch));
    }
    Ok(())
}

fn cell(value: DataRef<'_>) -> Cell {
    match value {
        DataRef::Empty => Cell::Blank,
        DataRef::Int(number) => Cell::Number(number as f64),
        DataRef::Float(number) if number.is_finite() => Cell::Number(number),
        DataRef::Float(number) => Cell::Text(number.to_string()),
        DataRef::String(text) | DataRef::DurationIso(text) => Cell::Text(text),
        DataRef::SharedString(text) => text.into(),
        DataRef::Bool(boolean) => Cell::Boolean(boolean),
        DataRef::DateTime(serial) => time(serial).unwrap_or(Cell::Number(serial.as_f64())),
        DataRef::DateTimeIso(text) => Cell::Time(text),
        DataRef::Error(error) => Cell::Text(error.to_string()),
    }
}

fn time(serial: ExcelDateTime) -> Option<Cell> {
    const YEAR_10000: f64 = 2_958_466.0;
    let days = Some(serial.as_f64()).filter(|days| (0.0..YEAR_10000).contains(days))?;
    if serial.is_duration() {
        let seconds = (days * 86_400.0).round() as u64;
        return Some(Cell::Text(format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)));
    }
    let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
    let clock = Time::new(hour as i8, minute as i8, second as i8, i32::from(milli) * 1_000_000).ok()?;
    if days < 1.0 {
        return Some(Cell::Time(clock.to_string()));
    }
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    Some(Cell::Time(if clock == Time::midnight() {
        date.to_string()
    } else {
        date.to_datetime(clock).to_string()
    }))
}
