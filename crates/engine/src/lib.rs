//! Wires Errand's features together.
