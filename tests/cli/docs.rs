//! The manual's definitions, commands and links are true of the product.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{Ran, Workspace, echo};

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: impl AsRef<Path>) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
        let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self { path, text }
    }

    fn below(folder: &str) -> Vec<Self> {
        let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let paths = files.map(|file| file.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "md")).map(Self::read).collect()
    }

    fn all() -> Vec<Self> {
        [".", "docs"].into_iter().flat_map(Self::below).collect()
    }

    fn blocks(&self, language: &str) -> Vec<&str> {
        let fenced = self.text.split("```").skip(1).step_by(2);
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }

    fn prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }

    /// As GitHub makes them from headings.
    fn anchors(&self) -> Vec<String> {
        let prose = self.prose().to_lowercase();
        let titles = prose.lines().filter(|line| line.starts_with('#')).map(|it| it.trim_matches(['#', ' ']));
        let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
        titles.map(|title| title.replace(' ', "-").chars().filter(is_kept).collect()).collect()
    }
}

/// The arguments of each `errand` that starts a line, or follows `&&` or `$(`.
fn commands(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ").replace("&&", "\n").replace("$(", "\n");
    let lines = script.lines().filter_map(|line| line.trim().strip_prefix("errand "));
    let arguments = lines.map(|line| line.split(['#', ')']).next().unwrap());
    arguments.map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
}

#[test]
fn every_definition_has_no_fault_but_for_what_it_leaves_undefined() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let (workspace, mut seen) = (Workspace::empty(&scratch, echo), 0);
    for page in Page::all() {
        for yaml in page.blocks("yaml").into_iter().filter(|yaml| yaml.starts_with("kind:")) {
            workspace.write("shown.yaml", yaml);
            let ran = workspace.errand(&["apply", "shown.yaml", "--dry-run"]);
            let is_excused = |line: &str| {
                line.starts_with("warning")
                    || line.ends_with("; none is defined")
                    || line.contains("; defined: ")
            };
            let is_sound = ran.code == Some(0) || ran.stderr.lines().all(is_excused);
            assert!(is_sound, "{}:\n{yaml}\n{}", page.path.display(), ran.stderr);
            seen += 1;
        }
    }
    assert!(seen > 30, "{seen}");
}

#[test]
fn every_command_and_option_exists() {
    let mut helps = HashMap::new();
    let mut help = |path: &[String]| -> String {
        let ask = || {
            let output = Command::new(env!("CARGO_BIN_EXE_errand")).args(path).arg("-h").output().unwrap();
            Ran::from(output).exits(0).stdout.clone()
        };
        helps.entry(path.to_vec()).or_insert_with(ask).clone()
    };
    for page in Page::all() {
        let prose = page.prose().replace('\n', " ");
        let scripts = page.blocks("sh").into_iter().chain(prose.split('`').skip(1).step_by(2));
        for words in scripts.flat_map(commands) {
            let mut depth = 0;
            while words.get(depth).is_some_and(|word| word.starts_with(char::is_lowercase))
                && help(&words[..depth]).contains("\nCommands:")
            {
                depth += 1;
            }
            let help = help(&words[..depth]);
            for option in words.iter().map(|word| word.trim_matches(['[', ']', '…'])) {
                let is_known = help.split([' ', ',', '\n']).any(|word| word == option);
                assert!(is_known || !option.starts_with("--"), "{}: {words:?}", page.path.display());
            }
        }
    }
    assert!(helps.len() > 40, "{}", helps.len());
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    for page in Page::all() {
        let prose = page.prose();
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor = || Page::read(&target).anchors().iter().any(|found| found == anchor);
            let is_found = target.exists() && (anchor.is_empty() || has_anchor());
            assert!(is_found, "{}: {link}", page.path.display());
        }
    }
    let readme = Page::read("README.md").text;
    for page in Page::below("docs") {
        let link = format!("(docs/{})", page.path.file_name().unwrap().display());
        assert!(readme.contains(&link), "the README lacks {link}");
    }
}

/// Is right unless it is told to be cheerful.
fn sentiment(call: &Call) -> Play {
    let is_negative = call.input.contains("broke") && !call.instructions.contains("cheerful");
    Play::json(json!({"sentiment": if is_negative { "negative" } else { "positive" }}))
}

/// Runs one of the guide's scripts on its file, with `wording` in the instructions. Gives the first exit code
/// that is not 0.
fn follow(workspace: &Workspace<'_>, script: usize, wording: &str) -> Option<i32> {
    let guide = Page::read("docs/git.md");
    let yaml = guide.blocks("yaml")[0].replace("openai/", "mock/").replace("Say whether", wording);
    fs::create_dir_all(workspace.path("workspace")).unwrap();
    workspace.write("workspace/triage.yaml", yaml);
    let run = |words: &Vec<String>| workspace.errand(&words.iter().map(String::as_str).collect::<Vec<_>>());
    commands(guide.blocks("sh")[script]).iter().map(|words| run(words).code.unwrap()).find(|code| *code != 0)
}

on_both_databases!(
    fn the_guide_to_git_publishes_only_what_passes(scratch: &Scratch) {
        for (wording, exit, failures) in [("Say whether", None, 0), ("Be cheerful about whether", Some(3), 1)]
        {
            let new = Scratch::sqlite().unwrap().unwrap();
            let job = Workspace::empty(&new, sentiment);
            job.provider("");
            assert_eq!(follow(&job, 0, wording), exit);
            assert!(job.read("results.xml").contains(&format!("failures=\"{failures}\"")));
        }

        let real = Workspace::empty(scratch, sentiment);
        real.provider("");
        assert_eq!(follow(&real, 1, "Say whether"), None);
        assert_eq!(follow(&real, 1, "Be cheerful about whether"), Some(3));
        real.errand(&["apply", "workspace/"]).exits(1).says("passed 1 of 2 cases");
        assert_eq!(follow(&real, 1, "Tell whether"), None);
        real.errand(&["export"]).exits(0).prints("Tell whether");
    }
);
