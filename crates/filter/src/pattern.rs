//! Regular expressions, and the bound on compiling those of one new filter.

use std::cell::Cell;

use regex::{Regex, RegexBuilder};

const LONGEST: usize = 4096;
/// A pattern is charged the first of these that it compiles within.
const SIZES: [usize; 2] = [256 << 10, 4 << 20];
const ALL_SIZES: usize = 64 << 20;

#[derive(Clone, Copy)]
struct Charge {
    size: usize,
    is_new: bool,
}

thread_local! {
    /// What the filter that is being read has been charged. Serde has no place to carry it.
    static CHARGED: Cell<Option<Charge>> = const { Cell::new(None) };
}

/// While the outermost lives, patterns count as one filter's.
pub(crate) struct Reading {
    is_outermost: bool,
}

impl Reading {
    /// Text that stands alone was typed just now. A document may be a stored one.
    pub fn begin(is_text: bool) -> Self {
        let fresh = Charge { size: 0, is_new: is_text || errand_intake::is_new() };
        Self { is_outermost: CHARGED.replace(CHARGED.get().or(Some(fresh))).is_none() }
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        if self.is_outermost {
            CHARGED.set(None);
        }
    }
}

pub(crate) fn compile(text: &str) -> Result<Regex, String> {
    if text.len() > LONGEST {
        return Err(format!("the regular expression is longer than {LONGEST} bytes, the limit"));
    }
    let build = |size| (RegexBuilder::new(text).case_insensitive(true).size_limit(size).build(), size);
    let (built, size) = match build(SIZES[0]) {
        (Err(regex::Error::CompiledTooBig(_)), _) => build(SIZES[1]),
        small => small,
    };
    CHARGED.set(CHARGED.get().map(|charge| Charge { size: charge.size + size, ..charge }));
    if CHARGED.get().is_some_and(|charge| charge.is_new && charge.size > ALL_SIZES) {
        return Err(format!(
            "this filter's regular expressions compile to more than {} MB, the limit",
            ALL_SIZES >> 20
        ));
    }
    built.map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("{text:?} is not a usable regular expression, such as ^SKU-[0-9]+$: {cause}")
    })
}
