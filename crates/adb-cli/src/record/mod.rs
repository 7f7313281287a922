//! `adb record`: the parent of the recorded program.

mod bootstrap;
mod child;
mod claim;
mod closing;
pub mod family;
mod program;
mod reports;
mod scratch;

use std::ffi::OsString;
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::anyhow;

use self::bootstrap::Bootstrap;
use self::child::Ending;
use self::claim::Claim;
use self::family::Family;
use self::program::Program;
use self::reports::Listener;
use crate::console;
use crate::settings::{Settings, folders_near, parse_size, script_in};

/// Run a Python program, or any command that starts one, and record it
#[derive(clap::Args)]
#[command(
    before_help = "  adb record agent.py --city Oslo\n  adb record -o run.adb -- pytest tests/test_agent.py",
    override_usage = "adb record [OPTIONS] SCRIPT [ARG]...\n       \
                      adb record [OPTIONS] -m MODULE [ARG]...\n       \
                      adb record [OPTIONS] -- COMMAND [ARG]...",
    after_help = "Everything after the script, the module or `--` is the program's.\n\
                  Each other process that runs your code is recorded to STEM.pidN.adb.\n\
                  A PATTERN is a path, a glob, or the name of a package or a module."
)]
pub struct Arguments {
    /// Where to write the trace; one that is already there is renamed
    #[arg(short, long, value_name = "FILE", default_value = "trace.adb")]
    output: PathBuf,
    #[command(flatten)]
    launch: Launch,
}

/// What to run, and how to record it.
#[derive(clap::Args)]
pub struct Launch {
    /// The interpreter to run: a path, a name on PATH, or a virtual environment's folder
    #[arg(long, value_name = "PYTHON")]
    python: Option<PathBuf>,
    /// Check every object at every line: slower, and no change goes unseen
    #[arg(long)]
    exact: bool,
    /// Record graph events alone, without lines and variables
    #[arg(long)]
    no_lines: bool,
    /// Also record the lines of this code, such as an installed package
    #[arg(long, value_name = "PATTERN", value_parser = parse_pattern)]
    include: Vec<String>,
    /// Do not record the lines of this code
    #[arg(long, value_name = "PATTERN", value_parser = parse_pattern)]
    exclude: Vec<String>,
    /// Go on in a new file when the trace reaches this size, such as 200MB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
    /// Keep only the newest N files of each process
    #[arg(long, value_name = "N", value_parser = parse_count)]
    keep: Option<NonZeroU32>,
    /// Leave keys and passwords in the trace
    #[arg(long)]
    no_redact: bool,
    /// Run a module, as `python -m` does
    #[arg(short, value_name = "MODULE", num_args = 1.., allow_hyphen_values = true)]
    module: Vec<OsString>,
    /// The script to run and its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true, required_unless_present = "module")]
    script: Vec<OsString>,
}

impl Arguments {
    /// `typed` is the whole command line that these arguments were parsed from, and `python` the one that runs adb.
    pub fn run(self, typed: &[OsString], python: Option<PathBuf>) -> anyhow::Result<i32> {
        let Launch { module, script, .. } = &self.launch;
        let is_command = module.is_empty() && typed.iter().rev().nth(script.len()).is_some_and(|word| word == "--");
        let job = Job { output: &self.output, is_command, rerun: Vec::new() };
        // Dying of a signal runs no destructors, so the temporary files are gone by then.
        Ok(self.launch.record(&job, python)?.ending.imitate())
    }
}

/// What differs between `adb record` and `adb rerun`.
pub struct Job<'a> {
    pub output: &'a Path,
    /// Whether the program is any command, and not Python's arguments.
    pub is_command: bool,
    /// More settings for `adb._bootstrap`.
    pub rerun: Vec<(&'static str, OsString)>,
}

/// What came of a job.
pub struct Recorded {
    pub ending: Ending,
    pub trace: PathBuf,
    /// Whether a rerun could not do as it was asked, and has said why.
    pub was_stopped: bool,
}

impl Launch {
    /// The words that the program gets.
    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        self.module.iter().chain(&self.script)
    }

    /// Where `pyproject.toml` is looked for, on behalf of every process.
    fn settings_folders(&self) -> Vec<PathBuf> {
        folders_near(&std::env::current_dir().unwrap_or_default(), script_in(&self.script))
    }

    fn program(&self, is_command: bool, own_python: Option<PathBuf>) -> anyhow::Result<Program> {
        let chosen = self.python.as_deref().map(program::choose_python).transpose()?;
        match self.script.split_first().filter(|_| self.module.is_empty()) {
            Some((name, arguments)) if is_command => Program::command(chosen.as_deref(), name, arguments),
            Some((script, _)) => {
                program::check_script(script.as_ref())?;
                Program::python(chosen.or(own_python), &self.script)
            }
            None => Program::python(chosen.or(own_python), &[&["-m".into()], &self.module[..], &self.script].concat()),
        }
    }

    /// Runs the program to its end, and says what was written. `python` is the one that runs adb.
    pub fn record(&self, job: &Job<'_>, python: Option<PathBuf>) -> anyhow::Result<Recorded> {
        let mut program = self.program(job.is_command, python)?;
        // The recorder reads them again, but by then a mistake could no longer stop the program.
        Settings::find(&self.settings_folders())?;
        let no_scratch =
            |cause: io::Error| anyhow!("cannot create a temporary folder: {cause}; set TMPDIR to a writable one");
        let scratch = scratch::private_folder().map_err(no_scratch)?;
        let claim = Claim::make(&scratch, job.output).map_err(no_scratch)?;
        let bootstrap = Bootstrap::create(&scratch, self, &claim.trace, job).map_err(no_scratch)?;
        program.environment.insert("PYTHONPATH".into(), bootstrap.python_path()?);

        let (wanted, trace) = (job.output.display(), claim.trace.display());
        if claim.trace != job.output {
            console::say(&format!("another `adb record` is writing {wanted}, so this one writes {trace}"));
        }
        if let Some(kept) = adb_trace::make_room(&claim.trace)? {
            console::say(&format!("the earlier {trace} is now {}", kept.display()));
        }
        let family = Family::before_recording(&claim.trace);
        let listener = Listener::start(bootstrap.folder().into())?;
        let ending = child::run(&program).map_err(|cause| {
            let program = program.path.display();
            anyhow!("cannot run {program}: {cause}; check that it runs without adb, and a script's first line")
        })?;
        let (reach, was_stopped) = (listener.finish(), bootstrap.folder().join("stopped").exists());
        drop(bootstrap);
        if claim.trace.exists() || !was_stopped {
            closing::close(&claim.trace, &family, reach, ending.exit_code());
        }
        Ok(Recorded { ending, trace: claim.trace.clone(), was_stopped })
    }
}

fn parse_pattern(text: &str) -> Result<String, String> {
    globset::Glob::new(text).map_err(|error| format!("{}; give a path, a glob or a module's name", error.kind()))?;
    Ok(text.into())
}

fn parse_count(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "give a whole number, from 1 up")
}
