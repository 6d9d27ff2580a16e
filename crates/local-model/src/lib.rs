//! The built-in language model, in process on the CPU.
