//! A definition as it was written, and where.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use errand_store::{Error, Fault, Problem, Result, definitions::Key};
use serde_json::{Map, Value};

use crate::yaml::{self, Node, Places};

const LARGEST_FILE: u64 = 10_000_000;
pub(crate) const PAUSED: &str = "paused";

#[derive(Debug, Clone)]
pub struct Document {
    pub key: Key,
    pub body: Value,
    /// The latest version that its author had seen, 0 for none; `None` to save over anything.
    pub(crate) after: Option<i64>,
    /// The stored version that it is, if it is only to be published.
    pub(crate) version: Option<i64>,
    /// Whether its body was read from a stored version.
    pub(crate) is_stored: bool,
    /// Whether it was read from YAML, which may be older than what was done to the definition since.
    pub(crate) is_written: bool,
    /// Whether it says `paused: true`. That is no part of its body, so resuming makes no version.
    pub(crate) is_paused: bool,
    source: String,
    places: Places,
}

impl Document {
    /// One that comes from no file.
    pub fn new(key: Key, body: Value, after: Option<i64>) -> Self {
        Self {
            source: key.to_string(),
            key,
            body,
            after,
            version: None,
            is_stored: false,
            is_written: false,
            is_paused: false,
            places: Places::default(),
        }
    }

    /// The documents in a file, or in every `.yaml` and `.yml` file below a folder.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let mut documents = Vec::new();
        for file in yaml_files(path).map_err(|error| unreadable(path, &error))? {
            if file.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) {
                return Err(unreadable(&file, &"a file of definitions holds at most 10MB"));
            }
            let text = fs::read_to_string(&file).map_err(|error| unreadable(&file, &error))?;
            documents.extend(Self::parse(&file.display().to_string(), &text)?);
        }
        if documents.is_empty() {
            return Err(unreadable(path, &"there are no definitions here"));
        }
        Ok(documents)
    }

    /// The documents in `text`, which `source` names in errors.
    pub fn parse(source: &str, text: &str) -> Result<Vec<Self>> {
        yaml::documents(source, text)?.into_iter().map(|node| Self::from_node(source, node)).collect()
    }

    /// Its body, to use without saving it. Fails with the faults that show in it alone.
    pub fn spec<T: errand_store::Spec>(&self) -> Result<T> {
        let read = || crate::kind::read::<T>(&self.body).map(|spec| (spec.check(&self.key.name), spec));
        let problems = match errand_intake::as_new(read) {
            Ok((problems, spec)) if problems.is_empty() => return Ok(spec),
            Ok((problems, _)) => problems,
            Err(problem) => vec![problem],
        };
        Err(Error::Faults(problems.into_iter().map(|problem| self.locate(problem)).collect()))
    }

    fn from_node(source: &str, Node { value, places }: Node) -> Result<Self> {
        let mut body = if let Value::Object(body) = value { body } else { Map::new() };
        let (kind, name) = (body.shift_remove("kind"), body.shift_remove("name"));
        let paused = body.shift_remove(PAUSED);
        let mut document =
            Self { source: source.to_owned(), places, ..Self::new(Key::new("", ""), body.into(), None) };
        let (Some(Value::String(kind)), Some(Value::String(name))) = (kind, name) else {
            let problem =
                Problem::at(&[], "each definition needs a `kind`, such as agent, and a `name`, both as text");
            return Err(Error::Faults(vec![document.locate(problem)]));
        };
        if paused.as_ref().is_some_and(|paused| *paused != true) {
            let problem = Problem::at(&[PAUSED], "only true; `errand versions resume` ends a pause");
            return Err(Error::Faults(vec![document.locate(problem)]));
        }
        (document.key, document.is_written, document.is_paused) =
            (Key { kind, name }, true, paused.is_some());
        Ok(document)
    }

    pub(crate) fn line(&self, path: &[String]) -> Option<usize> {
        self.places.line(path).map(|line| line as usize)
    }

    /// `FILE:LINE`, for the part at `path`.
    pub(crate) fn place(&self, path: &[String]) -> String {
        self.line(path).map_or_else(|| self.source.clone(), |line| format!("{}:{line}", self.source))
    }

    pub(crate) fn locate(&self, problem: Problem) -> Fault {
        Fault { place: self.place(&problem.path), problem }
    }
}

/// A definition as YAML that [`Document::parse`] reads back.
pub(crate) fn text(key: &Key, body: &Value) -> Result<String> {
    let mut whole =
        Map::from_iter([("kind".into(), key.kind.clone().into()), ("name".into(), key.name.clone().into())]);
    whole.extend(body.as_object().cloned().unwrap_or_default());
    yaml::to_yaml(&whole.into())
}

fn unreadable(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::Invalid(format!("{}: {cause}", path.display()))
}

/// In name order. Hidden files and folders, such as `.github`, are passed over.
fn yaml_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let ending = entry.path().extension().map(|ending| ending.to_ascii_lowercase());
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            files.extend(yaml_files(&entry.path())?);
        } else if ending.is_some_and(|ending| ending == "yaml" || ending == "yml") {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
