//! What `errand` says of itself: its completions, its help and its version.

use std::{io, process::Command};

use crate::harness::Ran;

const ERRAND: &str = env!("CARGO_BIN_EXE_errand");

/// Names a database that cannot be opened, since none of this needs one.
fn errand(args: &[&str]) -> Command {
    let mut command = Command::new(ERRAND);
    command.args(args).env("ERRAND_DB", "/dev/null/errand.db");
    command
}

fn ran(mut command: Command) -> Ran {
    command.output().unwrap().into()
}

/// What bash offers for the last of `words`, one on each line.
fn offered(words: &[&str]) -> String {
    const TAB: &str = r#"eval "$("$0" completions bash)"
        COMP_WORDS=(errand "$@") COMP_CWORD=$#
        [[ $(complete -p errand) =~ -F\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" errand "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", TAB, ERRAND]).args(words);
    ran(bash).exits(0).stdout.trim().to_owned()
}

#[test]
fn bash_completes_commands_options_and_values() {
    assert_eq!(offered(&["enr"]), "enrich");
    assert_eq!(offered(&["keys", "cr"]), "create");
    assert_eq!(offered(&["enrich", "--dry"]), "--dry-run");
    assert_eq!(offered(&["serve", "--role", "w"]), "worker");
}

#[test]
fn every_shell_has_a_script() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        ran(errand(&["completions", shell])).exits(0).prints("once-per");
    }
    ran(errand(&["completions", "csh"])).exits(2).says("possible values");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut command = errand(&["completions", "bash"]);
    command.stdout(writer);
    assert_eq!(ran(command).exits(0).stderr, "");
}

#[test]
fn it_shows_its_version_and_examples() {
    assert_eq!(
        ran(errand(&["--version"])).exits(0).stdout.trim(),
        concat!("errand ", env!("CARGO_PKG_VERSION"))
    );
    ran(errand(&["keys", "revoke", "--help"])).exits(0).prints("Examples:\n  errand keys revoke shop");
}
