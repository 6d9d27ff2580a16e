//! Test sets' cases, and the tests that run them.

use axum::{
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use errand_access::Scope::{DefinitionsWrite as Edit, PeopleRead, RunsRead as Read, RunsStart as Start};
use errand_runs::agent::AgentSpec;
use errand_store::{Spec, definitions};
use errand_tabular::ReadSettings;
use errand_trials::{
    Case, CaseFile, CaseResult, Estimate, Id, Imported, LARGEST_FILE, NewCase, Overruling, Plan, Report,
    Request, Requirement, ResultFilter, SetSummary, StoredCase, Test, TestFilter, TestSetSpec,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::runs::Wait;
use crate::{
    App,
    guard::{Who, mandate, require},
    http::{
        Accepted, ApiError, Created, Download, ExportFormat, FileBody, Idempotency, Json, NoContent,
        Operation, Output, Page, Paging, Path, Query, Result, Routes,
    },
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Test sets",
        "A set is a definition of the kind `test_set`. Cases that are imported or saved from a run are stored beside \
         it, where erasure can reach them.",
    );
    let (cases, case) = ("/test-sets/{name}/cases", "/test-sets/{name}/cases/{id}");
    routes.get("/test-sets", Read, "List test sets, each with its last test", list_test_sets);
    routes.get(cases, Read, "List a set's stored cases", list_test_cases);
    routes.post(cases, Edit, "Store a case, or save a run as one; takes runs:read too", add_test_case);
    routes.delete(cases, Edit, "Remove all of a set's stored cases", clear_test_cases);
    routes.put(case, Edit, "Change a stored case", change_test_case);
    routes.delete(case, Edit, "Remove a stored case", remove_test_case);
    let about = "Store the rows of a CSV, TSV, XLSX or JSON Lines file as cases";
    routes.post("/test-sets/{name}/imports", Edit, about, import_test_cases);
    routes.post_unaudited(
        "/test-sets/{name}/estimate",
        Read,
        "Estimate a test's runs and cost",
        estimate_test,
    );
    let about = "Start a test; another model or an unsaved agent takes definitions:write, and a case with a user people:read";
    routes.post_unaudited("/test-sets/{name}/tests", Start, about, start_test);

    routes.section("Tests", "A set's cases, run on one or two versions or models of its agent.");
    routes.get("/tests", Read, "List tests, newest first", list_tests);
    routes.get("/tests/{id}", Read, "Read a test, waiting for its end if asked", get_test);
    routes.delete("/tests/{id}", Edit, "Delete a test and its results", delete_test);
    routes.post("/tests/{id}/cancel", Start, "Stop a test, keeping what is graded", cancel_test);
    routes.get("/tests/{id}/report", Read, "Read what a test's results add up to", get_test_report);
    routes.get("/tests/{id}/results", Read, "List a test's results, case by case", list_test_results);
    routes.get("/tests/{id}/results/{place}", Read, "Read the result of one case", get_test_result);
    let grade = "/tests/{id}/results/{place}/sides/{side}/grades/{index}";
    routes.put(grade, Edit, "Overrule a model's grade; takes runs:read too", overrule_grade);
    routes.get("/tests/{id}/export", Read, "Download a test's results as a table", export_test);
    routes.get("/tests/{id}/junit", Read, "Read a test's results as JUnit XML", get_test_junit);
    let about = "List the sets that a version must pass before it is published";
    routes.get("/agents/{name}/required-tests", Read, about, list_required_tests);
}

#[derive(Deserialize, JsonSchema)]
struct OfAgent {
    agent: Option<String>,
}

async fn list_test_sets(
    State(app): State<App>,
    Query(OfAgent { agent }): Query<OfAgent>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<SetSummary>>> {
    Ok(Json(paging.slice(app.engine.trials.sets(agent.as_deref()).await?, |set| set.name.clone())?))
}

#[derive(Deserialize, JsonSchema)]
struct CaseSearch {
    /// Words that a case's texts must all have, in any letter case.
    #[serde(default)]
    q: String,
}

async fn list_test_cases(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(CaseSearch { q }): Query<CaseSearch>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<StoredCase>>> {
    let cases = app.engine.trials.stored_cases(&name, &q, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(cases, |case| case.id.0)?))
}

async fn add_test_case(
    State(app): State<App>,
    Who(caller): Who,
    Path(name): Path<String>,
    Json(new): Json<NewCase>,
) -> Result<Created<StoredCase>> {
    if new.run.is_some() {
        require(&caller, Read)?;
    }
    Ok(Created(app.engine.trials.add_case(&name, new).await?))
}

async fn change_test_case(
    State(app): State<App>,
    Path((name, id)): Path<(String, Id)>,
    Json(case): Json<Case>,
) -> Result<Json<StoredCase>> {
    Ok(Json(app.engine.trials.change_case(&name, id, case).await?))
}

async fn remove_test_case(State(app): State<App>, Path((name, id)): Path<(String, Id)>) -> Result<NoContent> {
    app.engine.trials.remove_cases(&name, Some(id)).await?;
    Ok(NoContent)
}

async fn clear_test_cases(State(app): State<App>, Path(name): Path<String>) -> Result<NoContent> {
    app.engine.trials.remove_cases(&name, None).await?;
    Ok(NoContent)
}

#[derive(Deserialize, JsonSchema)]
struct Importing {
    /// The file's name, such as `cases.csv`.
    file: String,
    /// The columns that hold the right answers, as `FIELD=COLUMN,FIELD=COLUMN`, where their headers do not say so.
    expect: Option<String>,
    /// Whether to remove the stored cases first, but for those that were saved from runs.
    #[serde(default)]
    replace: bool,
    /// Whether only to read the file.
    #[serde(default)]
    dry_run: bool,
}

/// Only where the file does not show it.
#[derive(Deserialize, JsonSchema)]
struct Reading {
    sheet: Option<String>,
    header_row: Option<u64>,
    delimiter: Option<String>,
    encoding: Option<String>,
    decimal: Option<char>,
}

async fn import_test_cases(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(Importing { file, expect, replace, dry_run }): Query<Importing>,
    Query(Reading { sheet, header_row, delimiter, encoding, decimal }): Query<Reading>,
    mut body: FileBody,
) -> Result<Json<Imported>> {
    let mut conn = app.db().reader().acquire().await.map_err(errand_store::Error::from)?;
    let set = TestSetSpec::load(&mut conn, &name, None).await?;
    let agent = set.latest_agent(&mut conn).await?;
    drop(conn);
    let format = errand_tabular::Format::from_path(file.as_ref());
    let settings = ReadSettings { sheet, header_row, delimiter, encoding, decimal, date_order: None };
    let options = errand_tabular::ReadOptions { format, ..settings.options().map_err(ApiError::invalid)? };

    let (copy, path) = tempfile::NamedTempFile::new().map_err(ApiError::internal)?.into_parts();
    let (mut copy, mut size) = (tokio::fs::File::from_std(copy), 0);
    while let Some(bytes) = body.next().await? {
        size += bytes.len();
        if size > LARGEST_FILE {
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "a file of cases holds at most 50 MB"));
        }
        copy.write_all(&bytes).await.map_err(ApiError::internal)?;
    }
    copy.flush().await.map_err(ApiError::internal)?;

    let expect: Vec<_> = expect.iter().flat_map(|all| all.split_terminator(',')).map(String::from).collect();
    let read =
        move || CaseFile { path: &path, name: &file, options: &options, expect: &expect }.read(&set, agent);
    let read = tokio::task::spawn_blocking(read).await.map_err(ApiError::internal)?;
    let (cases, mut imported) =
        read.map_err(|fault| ApiError::invalid(ReadSettings::reword(&fault.to_string())))?;
    if !dry_run {
        imported.fault.take().map_or(Ok(()), |fault| Err(ApiError::invalid(fault)))?;
        app.engine.trials.add_cases(&name, cases, replace).await?;
        imported.saved = true;
    }
    Ok(Json(imported))
}

async fn plan(app: &App, name: &str, request: Request) -> errand_store::Result<Plan> {
    let set = TestSetSpec::load(&mut *app.db().reader().acquire().await?, name, request.set_version).await?;
    app.engine.trials.plan(name, set, None, request).await
}

async fn estimate_test(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(request): Json<Request>,
) -> Result<Json<Estimate>> {
    Ok(Json(plan(&app, &name, request).await?.estimate()))
}

async fn start_test(
    State(app): State<App>,
    Who(caller): Who,
    Path(name): Path<String>,
    Idempotency(once): Idempotency,
    Json(request): Json<Request>,
) -> Result<Accepted<Test>> {
    // Choosing an agent's instructions, or where its input goes, is editing it.
    if request.sides.iter().any(|side| side.spec.is_some() || side.model.is_some()) {
        require(&caller, Edit)?;
    }
    let once = once.of(&request)?;
    let plan = plan(&app, &name, request).await?;
    if plan.names_people() {
        require(&caller, PeopleRead)?;
    }
    Ok(Accepted(
        app.engine.trials.start(&app.worker, plan, (caller.author(), mandate(&caller).scopes), once).await?,
    ))
}

async fn list_tests(
    State(app): State<App>,
    Query(filter): Query<TestFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Test>>> {
    let tests = app.engine.trials.list(&filter, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(tests, |test| test.id.0)?))
}

async fn get_test(
    State(app): State<App>,
    Path(id): Path<Id>,
    Query(wait): Query<Wait>,
) -> Result<Json<Test>> {
    let trials = &app.engine.trials;
    match app.within(wait.time()?, trials.settled(&app.worker, id)).await? {
        Some(test) => Ok(Json(test)),
        None => Ok(Json(trials.get(id).await?)),
    }
}

async fn delete_test(State(app): State<App>, Path(id): Path<Id>) -> Result<NoContent> {
    app.engine.trials.delete(id).await?;
    Ok(NoContent)
}

async fn cancel_test(State(app): State<App>, Path(id): Path<Id>) -> Result<Json<Test>> {
    Ok(Json(app.engine.trials.cancel(id).await?))
}

async fn get_test_report(State(app): State<App>, Path(id): Path<Id>) -> Result<Json<Report>> {
    Ok(Json(app.engine.trials.report(id).await?))
}

async fn list_test_results(
    State(app): State<App>,
    Path(id): Path<Id>,
    Query(filter): Query<ResultFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<CaseResult>>> {
    let results =
        app.engine.trials.results(id, &filter, paging.cursor()?.unwrap_or(0), paging.limit()? + 1).await?;
    Ok(Json(paging.page(results, |result| result.place)?))
}

async fn get_test_result(
    State(app): State<App>,
    Path((id, place)): Path<(Id, i64)>,
) -> Result<Json<CaseResult>> {
    Ok(Json(app.engine.trials.result(id, place).await?))
}

async fn overrule_grade(
    State(app): State<App>,
    Who(caller): Who,
    Path(grade): Path<(Id, i64, i64, usize)>,
    Json(overruling): Json<Overruling>,
) -> Result<Json<CaseResult>> {
    // The answer shows the whole result.
    require(&caller, Read)?;
    Ok(Json(app.engine.trials.overrule(grade, overruling, caller.author()).await?))
}

async fn export_test(
    State(app): State<App>,
    Path(id): Path<Id>,
    Query(ExportFormat { format }): Query<ExportFormat>,
) -> Result<Download> {
    let stem = format!("test-{}", id.0);
    Download::start(&stem, format, async move |out| Ok(app.engine.trials.export(id, format, out).await?))
        .await
}

struct Xml(String);

async fn get_test_junit(State(app): State<App>, Path(id): Path<Id>) -> Result<Xml> {
    Ok(Xml(app.engine.trials.junit(&[id]).await?))
}

impl IntoResponse for Xml {
    fn into_response(self) -> Response {
        let headers =
            [(header::CONTENT_TYPE, "application/xml"), (header::CONTENT_DISPOSITION, "attachment")];
        (headers, self.0).into_response()
    }
}

impl Output for Xml {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::OK, Some(("application/xml", json!({}))));
    }
}

#[derive(Deserialize, JsonSchema)]
struct OfVersion {
    /// The latest when absent.
    version: Option<i64>,
}

async fn list_required_tests(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(OfVersion { version }): Query<OfVersion>,
) -> Result<Json<Page<Requirement>>> {
    let conn = &mut *app.db().reader().acquire().await.map_err(errand_store::Error::from)?;
    let head = definitions::head(conn, &AgentSpec::key(&name)).await?;
    let spec = definitions::version(conn, &head.key, version.unwrap_or(head.latest)).await?.parse()?;
    let published = AgentSpec::published(conn, &name).await?;
    let items = errand_trials::requirements(conn, &name, &spec, published.as_ref()).await?;
    Ok(Json(Page { items, next_cursor: None }))
}
