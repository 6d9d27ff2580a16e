//! The table of filters, and what every call to one has in common.

mod calendar;
mod dates;
mod encoding;
mod html;
mod lists;
mod math;
mod strings;
mod zones;

use std::fmt;

use hmac::Hmac;
use md5::Md5;
use sha1::Sha1;
use sha2::{Sha256, Sha512};

pub(crate) use self::encoding::form_decode;
use crate::{
    budget::Budget,
    error::{Fallible, quoted},
    escape::Safe,
    render::World,
    value::{Builder, Operation, Text, Value},
};

type Applied<'a> = Fallible<Value<'a>>;
type Run = for<'a, 'c> fn(&Call<'a, 'c>) -> Applied<'a>;

pub(crate) struct Filter {
    name: &'static str,
    fewest_arguments: usize,
    /// Never above 2.
    most_arguments: usize,
    run: Run,
}

const fn filter(name: &'static str, fewest_arguments: usize, most_arguments: usize, run: Run) -> Filter {
    Filter { name, fewest_arguments, most_arguments, run }
}

/// For editors to complete.
pub fn filter_names() -> impl Iterator<Item = &'static str> {
    FILTERS.iter().map(|filter| filter.name)
}

static FILTERS: &[Filter] = &[
    filter("default", 0, 2, default),
    filter("raw", 0, 0, |call| Ok(made(call.printed()?, Safe::Anywhere))),
    // Braze's editor labels each content block that it inserts with `| id: 'cb1'`.
    filter("id", 1, 1, |call| Ok(call.input.clone())),
    filter("property_accessor", 1, 1, |call| Ok(call.input.index(call.argument(0)))),
    // Strings
    filter("append", 1, 1, |call| strings::join(call, call.text()?, call.text_at(0)?)),
    filter("prepend", 1, 1, |call| strings::join(call, call.text_at(0)?, call.text()?)),
    filter("capitalize", 0, 0, strings::capitalize),
    filter("downcase", 0, 0, |call| strings::recase(call, str::to_lowercase)),
    filter("upcase", 0, 0, |call| strings::recase(call, str::to_uppercase)),
    filter("strip", 0, 0, strings::strip),
    filter("lstrip", 0, 0, strings::lstrip),
    filter("rstrip", 0, 0, strings::rstrip),
    filter("squish", 0, 0, strings::squish),
    filter("strip_newlines", 0, 0, strings::strip_newlines),
    filter("remove", 1, 1, strings::replace),
    filter("remove_first", 1, 1, strings::replace_first),
    filter("remove_last", 1, 1, strings::replace_last),
    filter("replace", 1, 2, strings::replace),
    filter("replace_first", 1, 2, strings::replace_first),
    filter("replace_last", 2, 2, strings::replace_last),
    filter("slice", 1, 2, strings::slice),
    filter("split", 1, 1, strings::split),
    filter("truncate", 0, 2, strings::truncate),
    filter("truncatewords", 0, 2, strings::truncate_words),
    // HTML
    filter("escape", 0, 0, html::escape),
    filter("h", 0, 0, html::escape),
    filter("escape_once", 0, 0, html::escape_once),
    filter("newline_to_br", 0, 0, html::newline_to_br),
    filter("strip_html", 0, 0, html::strip_html),
    // Lists
    filter("size", 0, 0, |call| Ok(Value::count(call.input.size().unwrap_or(0)))),
    filter("first", 0, 0, |call| Ok(call.input.first())),
    filter("last", 0, 0, |call| Ok(call.input.last())),
    filter("compact", 0, 1, lists::compact),
    filter("concat", 1, 1, lists::concat),
    filter("find", 1, 2, lists::find),
    filter("find_index", 1, 2, lists::find_index),
    filter("has", 1, 2, lists::has),
    filter("join", 0, 1, lists::join),
    filter("map", 1, 1, lists::map),
    filter("reject", 1, 2, |call| lists::select(call, false)),
    filter("where", 1, 2, |call| lists::select(call, true)),
    filter("reverse", 0, 0, lists::reverse),
    filter("sort", 0, 1, lists::sort),
    filter("sort_natural", 0, 1, lists::sort_natural),
    filter("sum", 0, 1, lists::sum),
    filter("uniq", 0, 1, lists::uniq),
    // Numbers
    filter("plus", 1, 1, |call| math::calculate(call, Operation::Add)),
    filter("minus", 1, 1, |call| math::calculate(call, Operation::Subtract)),
    filter("times", 1, 1, |call| math::calculate(call, Operation::Multiply)),
    filter("divided_by", 1, 1, |call| math::calculate(call, Operation::Divide)),
    filter("modulo", 1, 1, |call| math::calculate(call, Operation::Modulo)),
    filter("abs", 0, 0, math::abs),
    filter("at_least", 1, 1, math::at_least),
    filter("at_most", 1, 1, math::at_most),
    filter("ceil", 0, 0, |call| call.input.number().to_whole(f64::ceil).map(Value::Number)),
    filter("floor", 0, 0, |call| call.input.number().to_whole(f64::floor).map(Value::Number)),
    filter("round", 0, 1, math::round),
    filter("money", 0, 0, math::money),
    filter("number_with_delimiter", 0, 1, math::number_with_delimiter),
    // Dates
    filter("date", 1, 1, dates::date),
    filter("time_zone", 1, 1, dates::time_zone),
    // Encodings
    filter("url_encode", 0, 0, encoding::url_encode),
    filter("url_decode", 0, 0, encoding::url_decode),
    filter("url_escape", 0, 0, encoding::url_escape),
    filter("url_param_escape", 0, 0, encoding::url_param_escape),
    filter("base64_encode", 0, 0, encoding::base64_encode),
    filter("base64_decode", 0, 0, encoding::base64_decode),
    filter("base64_url_safe_encode", 0, 0, encoding::base64_url_safe_encode),
    filter("base64_url_safe_decode", 0, 0, encoding::base64_url_safe_decode),
    filter("json", 0, 0, encoding::json),
    filter("as_json_string", 0, 0, encoding::json),
    filter("json_escape", 0, 0, encoding::json_escape),
    filter("json_parse", 0, 0, encoding::json_parse),
    filter("md5", 0, 0, encoding::digest::<Md5>),
    filter("sha1", 0, 0, encoding::digest::<Sha1>),
    filter("sha2", 0, 0, encoding::digest::<Sha256>),
    filter("sha256", 0, 0, encoding::digest::<Sha256>),
    filter("hmac_sha1", 1, 1, encoding::hmac_hex::<Hmac<Sha1>>),
    filter("hmac_sha1_hex", 1, 1, encoding::hmac_hex::<Hmac<Sha1>>),
    filter("hmac_sha1_base64", 1, 1, encoding::hmac_base64::<Hmac<Sha1>>),
    filter("hmac_sha256", 1, 1, encoding::hmac_hex::<Hmac<Sha256>>),
    filter("hmac_sha256_hex", 1, 1, encoding::hmac_hex::<Hmac<Sha256>>),
    filter("hmac_sha256_base64", 1, 1, encoding::hmac_base64::<Hmac<Sha256>>),
    filter("hmac_sha512", 1, 1, encoding::hmac_hex::<Hmac<Sha512>>),
];

pub(crate) fn named(name: &str) -> Fallible<&'static Filter> {
    FILTERS
        .iter()
        .find(|filter| filter.name == name)
        .ok_or_else(|| format!("unknown filter {}", quoted(name)))
}

impl Filter {
    pub fn is_default(&self) -> bool {
        self.name == "default"
    }

    /// Whether the first argument ends up in the result as it is.
    pub fn prints_argument(&self) -> bool {
        matches!(self.name, "default" | "append" | "prepend")
    }

    pub fn check_arity(&self, given: usize) -> Fallible<()> {
        let takes = match (self.fewest_arguments, self.most_arguments) {
            (fewest, most) if (fewest..=most).contains(&given) => return Ok(()),
            (0, 0) => "no arguments".to_owned(),
            (1, 1) => "1 argument".to_owned(),
            (fewest, most) if fewest == most => format!("{most} arguments"),
            (fewest, most) => format!("{fewest} to {most} arguments"),
        };
        Err(format!("`{}` takes {takes}, found {given}", self.name))
    }

    pub fn apply<'a>(&self, input: Value<'a>, arguments: &[Value<'a>], world: &'a World) -> Applied<'a> {
        let budget = &world.budget;
        let read = input.bytes() + arguments.iter().map(Value::bytes).sum::<usize>();
        budget.handle(read)?;
        let call = Call { input, arguments, world, budget };
        let output = (self.run)(&call).map_err(|why| format!("`{}`: {why}", self.name))?;
        if let Value::Text(text @ Text::Shared(_)) = &output {
            budget.allow_bytes(text.len())?;
            budget.handle(text.weight().saturating_sub(read))?;
        }
        Ok(output)
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name)
    }
}

struct Call<'a, 'c> {
    input: Value<'a>,
    arguments: &'c [Value<'a>],
    world: &'a World,
    budget: &'a Budget,
}

impl<'a> Call<'a, '_> {
    /// An argument, or nil when it was left out.
    fn argument(&self, index: usize) -> &Value<'a> {
        self.arguments.get(index).unwrap_or(&Value::Nil)
    }

    fn text(&self) -> Fallible<Text<'a>> {
        self.input.text(self.budget)
    }

    fn text_at(&self, index: usize) -> Fallible<Text<'a>> {
        self.text_or(index, "")
    }

    fn text_or(&self, index: usize, absent: &'static str) -> Fallible<Text<'a>> {
        self.arguments
            .get(index)
            .map_or(Ok(Text::Borrowed(absent, Safe::Nowhere)), |given| given.text(self.budget))
    }

    fn integer_or(&self, index: usize, absent: i64) -> Fallible<i64> {
        self.arguments.get(index).map_or(Ok(absent), Value::integer)
    }

    /// The input as an output would show it.
    fn printed(&self) -> Fallible<String> {
        let mut out = Builder::new(self.budget);
        self.input.print(&mut out)?;
        Ok(out.into_string())
    }

    /// Turns the input's text into other text, and leaves nil as it is.
    fn convert(&self, safe: Safe, convert: impl FnOnce(&str) -> Fallible<String>) -> Applied<'a> {
        if self.input.is_nil() { Ok(Value::Nil) } else { Ok(made(convert(&self.text()?)?, safe)) }
    }

    fn build(&self, write: impl FnOnce(&mut Builder) -> Fallible<()>) -> Applied<'a> {
        let mut out = Builder::new(self.budget);
        write(&mut out)?;
        Ok(Value::Text(out.finish()))
    }
}

fn made<'a>(text: String, safe: Safe) -> Value<'a> {
    Value::Text(Text::new(text, safe))
}

/// The parser puts `allow_false` second.
fn default<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let absent = if call.argument(1).is_truthy() { call.input.is_nil() } else { !call.input.is_truthy() };
    Ok(if absent || call.input.is_empty() { call.argument(0) } else { &call.input }.clone())
}
