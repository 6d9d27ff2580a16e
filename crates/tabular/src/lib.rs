//! CSV, XLSX and JSON Lines, in and out, streaming.
