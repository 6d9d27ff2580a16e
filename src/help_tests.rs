//! The examples in `--help` are held to the parser.

use clap::{Command, CommandFactory, Parser};

use crate::Cli;

/// What is wrong with the examples of `command`, which is typed as `path`, and of those under it.
fn faults(command: &Command, path: &[&str]) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let (mut found, mut shown) = (Vec::new(), false);
    for example in help.lines().filter_map(|line| line.strip_prefix("  ")) {
        let words = shlex::split(example).unwrap_or_default();
        let words: Vec<_> = words.iter().map(String::as_str).take_while(|word| *word != ">").collect();
        shown |= words.starts_with(path);
        if let Err(error) = Cli::try_parse_from(words) {
            found.push(format!("{example}: {error}"));
        }
    }
    if !shown && !command.is_subcommand_required_set() {
        found.push(format!("`{}` has no example of itself", path.join(" ")));
    }
    for under in command.get_subcommands().filter(|under| under.get_name() != "help") {
        let mut path = path.to_vec();
        path.push(under.get_name());
        found.extend(faults(under, &path));
    }
    found
}

#[test]
fn every_command_has_examples_that_parse() {
    let mut errand = Cli::command();
    errand.build();
    let found = faults(&errand, &["errand"]);
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_missing_or_wrong_example_is_found() {
    let usage = |help: &'static str| faults(&Command::new("usage").after_help(help), &["errand", "usage"]);
    assert!(usage("Examples:\n  errand usage --month > usage.txt").is_empty());
    assert!(usage("Examples:\n  errand usage --year").concat().contains("unexpected argument"));
    assert_eq!(usage("Examples:\n  errand doctor"), ["`errand usage` has no example of itself"]);
}
