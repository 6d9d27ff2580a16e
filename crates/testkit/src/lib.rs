//! A scripted model server and scratch databases, for tests and benchmarks.

pub mod data;
