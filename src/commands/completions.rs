//! `errand completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, terminal};

const EXAMPLES: &str = "Examples:
  errand completions bash > ~/.local/share/bash-completion/completions/errand
  errand completions zsh > ~/.zfunc/_errand
  errand completions fish > ~/.config/fish/completions/errand.fish

Make the folder first. For zsh, it must be in $fpath before compinit runs.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn run(Args { shell }: Args) -> Result<()> {
    // The generator panics when a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "errand", &mut script);
    terminal::print_exactly(&String::from_utf8(script)?)
}
