//! The agent loop, its limits and its log.
