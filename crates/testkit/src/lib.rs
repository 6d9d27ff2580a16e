//! A scripted model server and scratch databases, for tests and benchmarks.
