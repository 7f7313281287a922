//! `adb record`: the parent of the recorded program.

mod bootstrap;
mod child;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, anyhow, bail};

use self::bootstrap::Bootstrap;
use crate::{console, summary};

/// Run a Python program and record it
#[derive(clap::Args)]
#[command(
    before_help = "  adb record agent.py --city Oslo\n  adb record -o run.adb -m my_package.agent",
    override_usage = "adb record [OPTIONS] SCRIPT [ARG]...\n       \
                      adb record [OPTIONS] -m MODULE [ARG]...",
    after_help = "Everything after the script or the module is the program's.\n\
                  A PATTERN is a path, a glob, or the name of a package or a module."
)]
pub struct Arguments {
    /// Where to write the trace; one that is already there is renamed
    #[arg(short, long, value_name = "FILE", default_value = "trace.adb")]
    output: PathBuf,
    /// Check every object at every line: slower, and no change goes unseen
    #[arg(long)]
    exact: bool,
    /// Record graph events alone, without lines and variables
    #[arg(long)]
    no_lines: bool,
    /// Also record the lines of this code, such as an installed package
    #[arg(long, value_name = "PATTERN")]
    include: Vec<OsString>,
    /// Do not record the lines of this code
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<OsString>,
    /// Run a module, as `python -m` does
    #[arg(short, value_name = "MODULE", num_args = 1.., allow_hyphen_values = true)]
    module: Vec<OsString>,
    /// The script to run, and its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true, required_unless_present = "module")]
    script: Vec<OsString>,
}

impl Arguments {
    /// `typed` is the whole command line that these arguments were parsed from.
    pub fn run(self, typed: &[OsString], python: Option<PathBuf>) -> anyhow::Result<i32> {
        let program = self.program(typed)?;
        let python = python
            .or_else(find_python)
            .context("cannot find Python; activate the environment that your agent runs in, and try again")?;
        let bootstrap = Bootstrap::create(&self)
            .map_err(|cause| anyhow!("cannot create a temporary folder: {cause}; set TMPDIR to a writable one"))?;
        let mut command = Command::new(&python);
        command.args(program).env("PYTHONPATH", bootstrap.python_path()?);

        if let Some(kept) = adb_trace::make_room(&self.output)? {
            let (old, new) = (self.output.display(), kept.display());
            console::say(&format!("the earlier {old} is now {new}"));
        }
        let ending = child::run(&mut command)
            .map_err(|cause| anyhow!("cannot run {}: {cause}; check that it is a working Python", python.display()))?;
        match bootstrap.into_failure(&python) {
            Some(reason) => console::say(&format!("the program ran unrecorded: {reason}")),
            None => close(&self.output, ending.exit_code()),
        }
        Ok(ending.imitate())
    }

    /// The interpreter's arguments.
    fn program(&self, typed: &[OsString]) -> anyhow::Result<Vec<OsString>> {
        let Some(script) = self.script.first().filter(|_| self.module.is_empty()) else {
            return Ok([&["-m".into()], &self.module[..], &self.script[..]].concat());
        };
        if typed.iter().rev().nth(self.script.len()).is_some_and(|word| word == "--") {
            bail!("`--` cannot come before the script; use `adb record SCRIPT` or `-m MODULE`");
        }
        if let Err(cause) = Path::new(script).metadata() {
            let remedy = match script.to_str() {
                Some("python" | "python3") => "leave it out, as in `adb record agent.py`",
                _ => "check the path, or run a module with `adb record -m MODULE`",
            };
            bail!("cannot open the script {}: {cause}; {remedy}", script.display());
        }
        Ok(self.script.clone())
    }
}

/// The active virtual environment's interpreter, or else the first on the path.
fn find_python() -> Option<PathBuf> {
    let scripts = if cfg!(windows) { "Scripts" } else { "bin" };
    let active = std::env::var_os("VIRTUAL_ENV").map(|root| Path::new(&root).join(scripts));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let names = ["python3", "python"].map(|name| name.to_owned() + std::env::consts::EXE_SUFFIX);
    (active.into_iter().chain(std::env::split_paths(&path)))
        .flat_map(|folder| names.clone().map(|name| folder.join(name)))
        .find(|candidate| candidate.is_file())
}

/// Notes how the program ended, and says what was recorded. The program's status stands either way.
fn close(trace: &Path, exit_code: i32) {
    if !trace.exists() {
        let trace = trace.display();
        return console::say(&format!("{trace} was not written: the recorder did not start, or the file was removed"));
    }
    if let Err(error) = adb_trace::record_exit(trace, exit_code) {
        console::say(&error.to_string());
    }
    match summary(trace) {
        // There is nowhere left to report a failure to print.
        Ok(line) => drop(writeln!(io::stderr(), "{line}")),
        Err(error) => console::say(&error.to_string()),
    }
}
