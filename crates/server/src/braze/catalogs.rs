//! Catalogs and their fields, which are Errand's columns.

use axum::{
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use errand_access::Scope::{CatalogsRead as Read, CatalogsWrite as Write};
use errand_catalogs::{CatalogSpec, feed::Refusal};
use errand_store::{Error, Spec, Time, definitions};
use errand_tabular::{Column, Kind};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::frame::{BrazeError, CatalogFault, Done, Message};
use crate::{
    App,
    guard::Who,
    http::{Accepted, ApiError, Created, Json, Path, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.get("/catalogs", Read, "List catalogs and their fields", braze_list_catalogs);
    routes.post("/catalogs", Write, "Create a catalog from a list of fields", braze_create_catalog);
    routes.delete("/catalogs/{name}", Write, "Archive a catalog", braze_delete_catalog);
    routes.post("/catalogs/{name}/fields", Write, "Add columns to a catalog", braze_create_fields);
    routes.delete("/catalogs/{name}/fields/{field}", Write, "Remove a catalog's column", braze_delete_field);
}

pub(super) type Result<T> = std::result::Result<T, Refused>;

/// On these routes, Braze gives each kind of fault an id.
pub(super) enum Refused {
    Known(&'static str, String),
    Other(ApiError),
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        match self {
            Self::Other(error) => error.into_response(),
            Self::Known(id, message) => {
                let status =
                    if id.ends_with("-not-found") { StatusCode::NOT_FOUND } else { StatusCode::BAD_REQUEST };
                let errors = vec![CatalogFault::new(id, message)];
                (status, axum::Json(BrazeError { message: "Invalid Request".into(), errors })).into_response()
            }
        }
    }
}

impl From<Error> for Refused {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound(message) => Self::Known("catalog-not-found", message),
            other => Self::Other(other.into()),
        }
    }
}

impl From<errand_catalogs::Error> for Refused {
    fn from(error: errand_catalogs::Error) -> Self {
        match error {
            errand_catalogs::Error::Store(error) => error.into(),
            other => Self::Other(other.into()),
        }
    }
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Column(message) => Self::Known("invalid-fields", message),
            Refusal::Value(message) => Self::Known("unable-to-coerce-value", message),
            Refusal::Id(message) => Self::Known("invalid-ids", message),
            Refusal::TooLarge(message) => Self::Known("items-too-large", message),
            Refusal::Exists(message) => Self::Known("item-already-exists", message),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum FieldType {
    String,
    Number,
    Boolean,
    Time,
    Array,
    Object,
    Geo,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "BrazeField")]
struct Field {
    name: String,
    #[serde(rename = "type")]
    kind: FieldType,
}

impl From<Field> for Column {
    fn from(Field { name, kind }: Field) -> Self {
        let (kind, shape) = match kind {
            FieldType::String => (Kind::String, None),
            FieldType::Number => (Kind::Number, None),
            FieldType::Boolean => (Kind::Boolean, None),
            FieldType::Time => (Kind::Time, None),
            FieldType::Object => (Kind::Json, None),
            FieldType::Array => (Kind::Json, Some("array".into())),
            FieldType::Geo => (Kind::Json, Some("geo".into())),
        };
        Self { shape, ..Self::new(name, kind) }
    }
}

impl From<Column> for Field {
    fn from(Column { name, kind, shape, .. }: Column) -> Self {
        let kind = match (kind, shape.as_deref()) {
            (Kind::String, _) => FieldType::String,
            (Kind::Number, _) => FieldType::Number,
            (Kind::Boolean, _) => FieldType::Boolean,
            (Kind::Time, _) => FieldType::Time,
            (Kind::Json, Some("array")) => FieldType::Array,
            (Kind::Json, Some("geo")) => FieldType::Geo,
            (Kind::Json, _) => FieldType::Object,
        };
        Self { name, kind }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeCatalogs")]
struct Catalogs {
    message: Message,
    catalogs: Vec<Catalog>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Catalog {
    name: String,
    description: String,
    fields: Vec<Field>,
    num_items: u64,
    /// When its definition was last saved.
    #[schemars(with = "Time")]
    updated_at: Timestamp,
}

async fn describe(app: &App, name: String) -> errand_store::Result<Catalog> {
    let (columns, num_items) = app.engine.catalogs.columns(&name).await.map_err(|error| match error {
        errand_catalogs::Error::Store(error) => error,
        file => Error::Invalid(file.to_string()),
    })?;
    let conn = &mut *app.db().reader().acquire().await?;
    let version = definitions::require(conn, &CatalogSpec::key(&name)).await?;
    let description = version.parse::<CatalogSpec>()?.description.unwrap_or_default();
    let mut fields = vec![Field { name: "id".into(), kind: FieldType::String }];
    fields.extend(columns.into_iter().filter(|column| column.name != "id").map(Field::from));
    Ok(Catalog { name, description, fields, num_items, updated_at: version.created_at })
}

async fn described(app: &App, names: Vec<String>) -> Result<Catalogs> {
    let mut catalogs = Vec::new();
    for name in names {
        catalogs.extend(Error::unless_gone(describe(app, name).await)?);
    }
    Ok(Catalogs { message: Message::Success, catalogs })
}

async fn braze_list_catalogs(State(app): State<App>) -> Result<Json<Catalogs>> {
    described(&app, app.engine.catalogs.names().await?).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeNewCatalogs")]
struct NewCatalogs {
    /// Exactly one.
    catalogs: Vec<NewCatalog>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct NewCatalog {
    name: String,
    description: Option<String>,
    /// The first is `id`, a string.
    fields: Vec<Field>,
}

async fn braze_create_catalog(
    State(app): State<App>,
    Who(caller): Who,
    Json(new): Json<NewCatalogs>,
) -> Result<Created<Catalogs>> {
    let Ok([NewCatalog { name, description, fields }]) = <[_; 1]>::try_from(new.catalogs) else {
        return Err(Refused::Known("catalog-array-invalid", "give exactly one catalog".into()));
    };
    definitions::check_name(&name)
        .map_err(|fault| Refused::Known("invalid-catalog-name", format!("the name {fault}")))?;
    if !fields.first().is_some_and(|first| first.name == "id" && first.kind == FieldType::String) {
        return Err(Refused::Known("id-not-first-column", "the first field must be id, a string".into()));
    }
    let columns = fields.into_iter().map(Column::from).collect();
    match app.engine.catalogs.create(&name, description, columns, caller.author()).await? {
        Err(Refusal::Exists(message)) => return Err(Refused::Known("catalog-name-already-exists", message)),
        created => created?,
    }
    described(&app, vec![name]).await.map(Created)
}

async fn braze_delete_catalog(State(app): State<App>, Path(name): Path<String>) -> Result<Json<Done>> {
    app.engine.catalogs.columns(&name).await?;
    app.engine.definitions.set_state(&CatalogSpec::key(&name), definitions::State::Archived).await?;
    Ok(Json(Done::default()))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeNewFields")]
struct NewFields {
    fields: Vec<Field>,
}

async fn braze_create_fields(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(NewFields { fields }): Json<NewFields>,
) -> Result<Accepted<Done>> {
    app.engine.catalogs.add_columns(&name, fields.into_iter().map(Column::from).collect()).await??;
    Ok(Accepted(app.working_on(Done::default())))
}

async fn braze_delete_field(
    State(app): State<App>,
    Path((name, field)): Path<(String, String)>,
) -> Result<Accepted<Done>> {
    app.engine.catalogs.remove_column(&name, &field).await??;
    Ok(Accepted(app.working_on(Done::default())))
}
