//! The API's conventions: one table of routes, one error shape, and the types that handlers take and
//! give. Each such type says how it appears in the OpenAPI document, so the document cannot drift.

pub(crate) mod body;
mod download;
mod error;
mod input;
mod observe;
mod openapi;
mod output;
mod page;
mod routes;

pub(crate) use self::{
    download::{Download, ExportFormat},
    error::{ApiError, Result, Told},
    input::{FileBody, Idempotency, Path, Query},
    observe::{PROBES, observe},
    openapi::{Input, Operation, Output},
    output::{Accepted, Created, Json, NoContent},
    page::{Page, Paging},
    routes::{Access, Frame, Route, Routes},
};
