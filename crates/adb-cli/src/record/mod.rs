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
pub use self::child::Ending;
use self::claim::Claim;
use self::family::Family;
use self::program::Program;
use self::reports::Listener;
pub use self::reports::Reach;
use crate::console;
use crate::settings::{Settings, folders_near, parse_size, script_in};

/// Record a Python program, or any command that starts one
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
    #[command(flatten)]
    pub recording: Recording,
    /// Run a module, as `python -m` does
    #[arg(short, value_name = "MODULE", num_args = 1.., allow_hyphen_values = true)]
    pub module: Vec<OsString>,
    /// The script to run and its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true, required_unless_present = "module")]
    pub script: Vec<OsString>,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct Recording {
    /// The interpreter to run: a path, a name on PATH, or a virtual environment's folder
    #[arg(long, value_name = "PYTHON")]
    pub python: Option<PathBuf>,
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
    /// Keep what this class's `render` makes of the store's items, to show in their place
    #[arg(long, value_name = "MODULE:CLASS", value_parser = parse_class)]
    memory_renderer: Option<String>,
    /// The same for the state
    #[arg(long, value_name = "MODULE:CLASS", value_parser = parse_class)]
    state_renderer: Option<String>,
}

impl Arguments {
    /// `typed` is the whole command line that these arguments were parsed from, and `python` the one that runs adb.
    pub fn run(self, typed: &[OsString], python: Option<PathBuf>) -> anyhow::Result<i32> {
        let Launch { module, script, .. } = &self.launch;
        let is_command = module.is_empty() && typed.iter().rev().nth(script.len()).is_some_and(|word| word == "--");
        let job = Job { is_command, ..Job::to(&self.output) };
        // Dying of a signal runs no destructors, so the temporary files are gone by then.
        Ok(self.launch.record(&job, python)?.ending.imitate())
    }
}

/// What differs between the commands that record.
pub struct Job {
    pub output: PathBuf,
    /// Whether the program is any command, and not Python's arguments.
    pub is_command: bool,
    /// More settings for `adb._bootstrap`.
    pub settings: Vec<(&'static str, OsString)>,
    /// What adb is to do with the program, if that must then not run without adb.
    pub purpose: Option<&'static str>,
}

impl Job {
    pub fn to(output: &Path) -> Self {
        Self { output: output.into(), is_command: false, settings: Vec::new(), purpose: None }
    }
}

/// All that is set up for one run of a program. Dropping it removes the temporary files.
pub struct Stage {
    pub program: Program,
    /// What to tell the user of the trace's name.
    pub remarks: Vec<String>,
    bootstrap: Bootstrap,
    family: Family,
    claim: Claim,
}

impl Stage {
    pub fn trace(&self) -> &Path {
        &self.claim.trace
    }

    /// Whether the program could not do as it was asked, and has said why.
    pub fn was_stopped(&self) -> bool {
        self.bootstrap.folder().join("stopped").exists()
    }

    /// After the program: says what was written.
    pub fn close(self, reach: Reach, exit_code: i32) {
        let was_stopped = self.was_stopped();
        drop(self.bootstrap);
        if self.claim.trace.exists() || !was_stopped {
            closing::close(&self.claim.trace, &self.family, reach, exit_code);
        }
        adb_link::forget_dead();
    }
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
        let chosen = self.recording.python.as_deref().map(program::choose_python).transpose()?;
        match self.script.split_first().filter(|_| self.module.is_empty()) {
            Some((name, arguments)) if is_command => Program::command(chosen.as_deref(), name, arguments),
            Some((script, _)) => {
                program::check_script(script.as_ref())?;
                Program::python(chosen.or(own_python), &self.script)
            }
            None => Program::python(chosen.or(own_python), &[&["-m".into()], &self.module[..], &self.script].concat()),
        }
    }

    /// `python` is the one that runs adb.
    pub fn prepare(&self, job: &Job, python: Option<PathBuf>) -> anyhow::Result<Stage> {
        let mut program = self.program(job.is_command, python)?;
        // The recorder reads them again, but by then a mistake could no longer stop the program.
        Settings::find(&self.settings_folders())?;
        let no_scratch =
            |cause: io::Error| anyhow!("cannot create a temporary folder: {cause}; set TMPDIR to a writable one");
        let scratch = scratch::private_folder().map_err(no_scratch)?;
        let claim = Claim::make(&scratch, &job.output).map_err(no_scratch)?;
        let bootstrap = Bootstrap::create(&scratch, self, &claim.trace, job).map_err(no_scratch)?;
        program.environment.insert("PYTHONPATH".into(), bootstrap.python_path()?);

        let (wanted, trace, mut remarks) = (job.output.display(), claim.trace.display(), Vec::new());
        if claim.trace != job.output {
            remarks.push(format!("another `adb record` is writing {wanted}, so this one writes {trace}"));
        }
        if let Some(kept) = adb_trace::make_room(&claim.trace)? {
            remarks.push(format!("the earlier {trace} is now {}", kept.display()));
        }
        Ok(Stage { program, remarks, bootstrap, family: Family::before_recording(&claim.trace), claim })
    }

    /// Runs the program to its end, and says what was written.
    pub fn record(&self, job: &Job, python: Option<PathBuf>) -> anyhow::Result<Recorded> {
        let stage = self.prepare(job, python)?;
        stage.remarks.iter().for_each(|remark| console::say(remark));
        let listener = Listener::start(stage.bootstrap.folder().into())?;
        let ending = child::run(&stage.program).map_err(|cause| stage.program.cannot_run(&cause))?;
        let recorded = Recorded { ending, trace: stage.trace().into(), was_stopped: stage.was_stopped() };
        stage.close(listener.finish(), ending.exit_code());
        Ok(recorded)
    }
}

fn parse_class(text: &str) -> Result<String, &'static str> {
    let parts = text.rsplit_once(':').filter(|(module, class)| !module.is_empty() && !class.is_empty());
    parts.map(|_| text.into()).ok_or("write it as module:Class or file.py:Class")
}

fn parse_pattern(text: &str) -> Result<String, String> {
    globset::Glob::new(text).map_err(|error| format!("{}; give a path, a glob or a module's name", error.kind()))?;
    Ok(text.into())
}

fn parse_count(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "give a whole number, from 1 up")
}
