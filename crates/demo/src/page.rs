//! The shop's own page, which has the web chat on it.

use errand_store::Result;
use html_escape::encode_text;

use crate::customers::rows;

/// Its address on the demo's server.
pub const PAGE: &str = "shop.html";
const SHOWN: usize = 6;

pub fn page() -> Result<String> {
    let card = |row: &csv::StringRecord| {
        let [name, price, details] = [1, 2, 4].map(|column| encode_text(&row[column]));
        format!("<li><b>{name}</b> <small>{details}</small> ${price}</li>")
    };
    let cards: String = rows(crate::PRODUCTS)?.iter().take(SHOWN).map(card).collect();
    Ok(include_str!("../shop/page.html").replace("<!-- products -->", &cards))
}
