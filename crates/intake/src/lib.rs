//! Tells new input from what is stored.
//!
//! One piece of code reads both, but what an earlier release took must still open. So a limit that is tighter than
//! an earlier release's holds only while [`is_new`].

use std::cell::Cell;

thread_local! {
    /// Serde has no place to carry it.
    static IS_NEW: Cell<bool> = const { Cell::new(false) };
}

struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        IS_NEW.set(self.0);
    }
}

/// All that `read` reads is new input.
pub fn as_new<T>(read: impl FnOnce() -> T) -> T {
    as_new_if(true, read)
}

pub fn as_new_if<T>(is_new: bool, read: impl FnOnce() -> T) -> T {
    let _restore = Restore(IS_NEW.replace(is_new));
    read()
}

pub fn is_new() -> bool {
    IS_NEW.get()
}
