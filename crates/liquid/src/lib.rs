//! Liquid templates in Braze's dialect, with bounded work. `docs/liquid.md` describes the language.
//!
//! ```
//! use errand_liquid::{Escape, Options, Template};
//!
//! let template = Template::parse("<p>Hi {{${first_name} | default: 'friend'}}</p>")?;
//! let data = serde_json::from_str(r#"{"first_name": "A & B"}"#)?;
//! let options = Options { escape: Escape::Html, ..Options::default() };
//! assert_eq!(template.render(&data, &options)?.text, "<p>Hi A &amp; B</p>");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `syntax` turns source into a tree, and `render` walks it over `value`s that borrow from the data.
//! The walk is synchronous: it stops at a look-up that has no answer yet, and runs again with it.

mod budget;
mod error;
mod escape;
mod filters;
mod lookup;
mod render;
mod syntax;
mod template;
mod value;

pub use budget::Limits;
pub use error::Error;
pub use escape::Escape;
pub use filters::filter_names;
pub use lookup::{HttpRequest, Lookup, Resolver};
pub use render::request::check_path;
pub use syntax::{TAGS, Variable};
pub use template::{Options, Rendered, Template};
