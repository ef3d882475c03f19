//! `completions`: a shell's completion script.

use clap::Args;
use clap_complete::Shell;
use serde_json::json;

use crate::report::command::PROGRAM;
use crate::shell::context::Context;
use crate::shell::exit::Exit;

#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(terraform-provider-cleanup completions bash)
  terraform-provider-cleanup completions fish | source")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command, context: &Context) -> Exit {
        // The generator panics on a failed write, so it is not given standard output.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, PROGRAM, &mut script);
        // clap's bash script spells a hyphenated program name in two ways, which breaks subcommands' flags.
        let wrong = PROGRAM.replace('-', "__subcmd__");
        let right = PROGRAM.replace('-', "__");
        let script = String::from_utf8_lossy(&script).replace(&wrong, &right);
        if context.console.json {
            let shell = self.shell.to_string();
            context
                .console
                .print_json(&json!({"format_version": 1, "shell": shell, "script": script}));
        } else {
            context.console.print(&script);
        }
        Exit::CLEAR
    }
}
