//! `adb completions`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::SUCCESS;

/// Print a script that completes adb's commands in a shell
#[derive(clap::Args)]
#[command(
    before_help = "  source <(adb completions bash)\n  adb completions fish | source",
    after_help = "Put that line in your shell's start-up file. For zsh it is as for bash, after `compinit`."
)]
pub struct Arguments {
    shell: Shell,
    /// The name that you call adb by
    #[arg(long, default_value = "adb", value_parser = ["adb", "adb-timetravel"])]
    name: String,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        // The generator panics on a closed pipe.
        let mut script = Vec::new();
        // Its script for bash goes astray on a name with a hyphen, so that one is made for `adb` and then given away.
        let name = if self.shell == Shell::Bash { "adb" } else { &self.name };
        clap_complete::generate(self.shell, &mut crate::Arguments::command(), name, &mut script);
        let script =
            String::from_utf8_lossy(&script).replace("-o default adb\n", &format!("-o default {}\n", self.name));
        io::stdout().write_all(script.as_bytes())?;
        Ok(SUCCESS)
    }
}
