//! A made-up outdoor shop. Only its definitions and files are given: its cells, logs and charts come from real runs.

mod customers;
mod page;

use errand_catalogs::{
    Result,
    import::{FileImport, Settings},
};
use errand_definitions::{Document, Stage};
use errand_engine::Engine;
use errand_store::{Error, Process, definitions::Key};

pub use self::page::{PAGE, page};

const AUTHOR: &str = "Errand demo";
const DEFINITIONS: &str = concat!(
    include_str!("../shop/definitions.yaml"),
    "---\n",
    include_str!("../shop/journeys.yaml"),
    "---\n",
    include_str!("../shop/standards.yaml"),
    "---\n",
    include_str!("../shop/background.yaml"),
    "---\n",
    include_str!("../shop/chat.yaml"),
    "---\n",
    include_str!("../shop/tests.yaml")
);
/// Its first version shows that a workspace is the sample one.
const BRAND: &str = "fernhollow";

const PRODUCTS: &str = include_str!("../shop/products.csv");

/// Each catalog's name, key and file.
const CATALOGS: [(&str, &str, &str); 4] = [
    ("reviews", "id", include_str!("../shop/reviews.csv")),
    ("products", "sku", PRODUCTS),
    ("faq", "id", include_str!("../shop/faq.csv")),
    ("orders", "id", include_str!("../shop/orders.csv")),
];

/// Whether the workspace is the sample one, or so new that it can become that. The demo signs in with no password,
/// so it must never open any other.
pub async fn fits(engine: &Engine, has_admin: bool) -> Result<bool> {
    let first = engine.definitions.versions(&Key::new("brand", BRAND), 1..=1).await?;
    Ok(first.iter().any(|version| version.author == AUTHOR) || (!has_admin && is_blank(engine).await?))
}

/// A choice of `auto` does not count.
async fn is_blank(engine: &Engine) -> Result<bool> {
    Ok(engine.definitions.list().await?.iter().all(|head| head.key.kind == "workspace"))
}

/// Adds whatever of the shop is not there yet, and leaves what was changed since.
pub async fn set_up(engine: &Engine, process: &Process) -> Result<()> {
    if is_blank(engine).await? {
        let documents = Document::parse("the sample shop", DEFINITIONS)?;
        engine.definitions.apply(&documents, Stage::Published, AUTHOR).await?.commit().await?;
    }
    let names = engine.catalogs.names().await?;
    for (catalog, key, csv) in CATALOGS {
        if !names.iter().any(|name| name == catalog) || engine.catalogs.has_import(catalog).await? {
            continue;
        }
        let file = tempfile::Builder::new()
            .suffix(".csv")
            .tempfile()
            .and_then(|file| std::fs::write(&file, csv).map(|()| file));
        let file =
            file.map_err(|cause| Error::Invalid(format!("cannot write to the temporary folder: {cause}")))?;
        let import = FileImport {
            catalog,
            file: file.path(),
            options: &Default::default(),
            settings: &Settings { key: Some(vec![key.into()]), ..Settings::default() },
            skip_bad_rows: false,
            dry_run: false,
            author: AUTHOR,
        };
        engine.catalogs.import_file(process, import, &drop).await?;
    }
    Ok(customers::add(engine, CATALOGS[0].2, PRODUCTS).await?)
}
