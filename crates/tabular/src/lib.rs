//! CSV, XLSX and JSON Lines, in and out, streaming.
//!
//! A [`Reader`] gives rows of [`Cell`]s, exactly as the file holds them, and a [`Layout`], which says
//! what they mean and how the file was saved. Both can be stored as JSON. A [`Writer`] turns them
//! back into a file of any format, with blanks filled and columns added.

mod cell;
mod delimited;
mod error;
mod format;
mod header;
mod infer;
mod jsonl;
mod layout;
pub mod limits;
mod lines;
mod number;
mod reader;
mod settings;
mod time;
mod writer;
mod xlsx;

pub use cell::{Cell, Row};
pub use delimited::Dialect;
pub use error::Error;
pub use format::{Format, UnknownFormat};
pub use layout::{Column, Kind, Layout};
pub use reader::{ReadOptions, Reader};
pub use settings::ReadSettings;
pub use time::DateOrder;
pub use writer::{Field, WriteOptions, Writer};
pub use xlsx::Sheet;
