//! Liquid templates in Braze's dialect, with bounded work.
