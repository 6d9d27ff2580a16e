//! A workspace to run `errand` in.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use errand_testkit::{Call, ModelServer, Play, database::Scratch};
use serde_json::{Value, json};

/// The body of an agent that [`echo`] can answer.
pub const LABELLER: &str =
    "instructions: Label it.\ninputs: {text: required}\noutput: {fields: {label: string}}\n";

/// Answers with the input, so that a test can tell which row got which answer.
pub fn echo(call: &Call) -> Play {
    Play::json(json!({"label": call.input}))
}

pub struct Workspace<'a> {
    scratch: &'a Scratch,
    pub server: ModelServer,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Workspace<'a> {
    pub fn empty(scratch: &'a Scratch, script: impl Fn(&Call) -> Play + Send + Sync + 'static) -> Self {
        Self { scratch, server: ModelServer::start(script) }
    }

    /// With the provider `mock`, and the agent `a` on `mock/m`, whose other keys are `agent`.
    pub fn new(
        scratch: &'a Scratch,
        agent: &str,
        script: impl Fn(&Call) -> Play + Send + Sync + 'static,
    ) -> Self {
        let workspace = Self::empty(scratch, script);
        workspace.provider("");
        workspace.agent(agent);
        workspace
    }

    pub fn provider(&self, more: &str) {
        let base_url = self.server.base_url("openai-compatible");
        self.apply(&format!(
            "kind: provider\nname: mock\ntype: openai-compatible\nbase_url: {base_url}\n{more}"
        ))
        .exits(0);
    }

    pub fn agent(&self, body: &str) {
        self.apply(&format!("kind: agent\nname: a\nmodel: mock/m\n{body}")).exits(0);
    }

    pub fn apply(&self, yaml: &str) -> Ran {
        self.write("definitions.yaml", yaml);
        self.errand(&["apply", "definitions.yaml"])
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_errand"));
        // A developer's own keys and addresses must never be used.
        for kind in errand_model::ProviderType::ALL {
            for name in kind.key_variable().into_iter().chain(kind.base_url_variable()) {
                command.env_remove(name);
            }
        }
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("OTEL_")) {
            command.env_remove(name);
        }
        command
            .env_remove("ERRAND_ALLOW_HOSTS")
            .env("ERRAND_SECRET_KEY", "5".repeat(64))
            .env("ERRAND_AUTHOR", "sample");
        command.current_dir(self.scratch.folder()).args(args).args(["--db", &self.scratch.location]);
        command
    }

    pub fn errand(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Enriches `in.csv` into `out.csv` with the agent `a`.
    pub fn enrich(&self, more: &[&str]) -> Ran {
        self.errand(&[&ENRICH, more].concat())
    }

    /// One run of the agent `a`, as JSON.
    pub fn run(&self, input: Value) -> Value {
        let ran = self.errand(&["run", "a", "--json", "--input", &input.to_string()]);
        let run = ran.json();
        ran.exits(if run["state"] == "succeeded" { 0 } else { 3 });
        run
    }

    pub fn runs(&self) -> Vec<Value> {
        self.errand(&["runs", "list", "--json"]).exits(0).lines()
    }

    pub fn events(&self, run: &Value) -> Vec<Value> {
        self.errand(&["runs", "show", run["id"].as_str().unwrap(), "--json"]).json()["events"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.folder().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `in.csv` with a `text` column of `row 0`, `row 1` and so on.
    pub fn rows(&self, count: usize) {
        self.write("in.csv", (0..count).fold("text\n".to_owned(), |file, n| file + &format!("row {n}\n")));
    }

    /// A column of `out.csv`.
    pub fn column(&self, name: &str) -> Vec<String> {
        let mut rows = table(&self.path("out.csv")).into_iter();
        let column = rows.next().unwrap().iter().position(|header| header == name).unwrap();
        rows.map(|mut row| row.swap_remove(column)).collect()
    }

    /// How many rows of `out.csv` have a label.
    pub fn labelled(&self) -> usize {
        self.column("label").iter().filter(|label| !label.is_empty()).count()
    }
}

pub const ENRICH: [&str; 6] = ["enrich", "in.csv", "--agent", "a", "--out", "out.csv"];

/// Every row of a CSV file, the header too, by a parser that is not Errand's.
pub fn table(file: &Path) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_path(file).unwrap();
    reader.into_deserialize().map(Result::unwrap).collect()
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
