//! What to run: the file, its arguments and its environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use adb_text::units::shell_word;
use anyhow::{Context, anyhow, bail};

pub type Environment = BTreeMap<OsString, OsString>;

/// Where a virtual environment keeps its interpreter.
const SCRIPTS: &str = "bin";

const PYTHON_NAMES: [&str; 2] = ["python", "python3"];

pub struct Program {
    pub path: PathBuf,
    /// Its name, and then its arguments.
    pub words: Vec<OsString>,
    pub environment: Environment,
}

impl Program {
    /// An interpreter with these arguments. Without one, it is the active environment's, or the first on the path.
    pub fn python(python: Option<PathBuf>, arguments: &[OsString]) -> anyhow::Result<Self> {
        let active = || python_in(env::var_os("VIRTUAL_ENV")?.as_ref());
        let path = (python.or_else(active))
            .or_else(|| which::which("python3").or_else(|_| which::which("python")).ok())
            .context("cannot find Python; activate the environment that your agent runs in, or give it to --python")?;
        Ok(Self { words: [&[path.clone().into()], arguments].concat(), path, environment: callers_environment() })
    }

    /// Any command. The folder of `python` goes first on its path, as it would in an activated environment.
    pub fn command(python: Option<&Path>, name: &OsStr, arguments: &[OsString]) -> anyhow::Result<Self> {
        let mut environment = callers_environment();
        if let Some(folder) = python.and_then(Path::parent) {
            let folders = env::var_os("PATH").unwrap_or_default();
            let path = env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&folders)))
                .with_context(|| format!("{} cannot go on PATH; give the command's full path", folder.display()))?;
            environment.insert("PATH".into(), path);
        }
        // The folder may have no `python`, or another one.
        let name = python.filter(|_| PYTHON_NAMES.iter().any(|plain| name == *plain)).map_or(name, Path::as_os_str);
        let here = env::current_dir().unwrap_or_default();
        let Ok(path) = which::which_in(name, environment.get(OsStr::new("PATH")), here) else {
            bail!("cannot run {}: {}", name.display(), why_no_command(name.as_ref()));
        };
        // A script knows itself by the path that started it.
        let path = if Path::new(name).components().count() > 1 { name.into() } else { path };
        Ok(Self { path, words: [&[name.into()], arguments].concat(), environment })
    }

    pub fn cannot_run(&self, cause: &io::Error) -> anyhow::Error {
        anyhow!(
            "cannot run {}: {cause}; check that it runs without adb, and a script's first line",
            self.path.display()
        )
    }
}

/// The interpreter that `--python` names: a path, a name on the path, or an environment's folder.
pub fn choose_python(choice: &Path) -> anyhow::Result<PathBuf> {
    // Links stay unresolved, because an environment's interpreter is one.
    let found = python_in(choice).or_else(|| which::which(choice).ok());
    found.and_then(|path| std::path::absolute(path).ok()).with_context(|| {
        format!(
            "cannot find the Python {}; give --python an interpreter's path, a name on PATH, \
             or the folder of a virtual environment",
            choice.display()
        )
    })
}

fn python_in(environment: &Path) -> Option<PathBuf> {
    PYTHON_NAMES.into_iter().find_map(|name| which::which(environment.join(SCRIPTS).join(name)).ok())
}

/// Fails, with the remedy, unless Python can be given this script.
pub fn check_script(script: &Path) -> anyhow::Result<()> {
    let Err(cause) = script.metadata() else { return Ok(()) };
    let remedy = match script.to_str() {
        Some(name) if PYTHON_NAMES.contains(&name) => "leave it out, as in `adb record agent.py`".into(),
        Some(name) if which::which(name).is_ok() => format!("to run the command, use `adb record -- {name}`"),
        _ => "check the path, or run a module with `adb record -m MODULE`".into(),
    };
    bail!("cannot open the script {}: {cause}; {remedy}", script.display())
}

fn why_no_command(name: &Path) -> String {
    let word = shell_word(&name.to_string_lossy()).into_owned();
    if !name.is_file() {
        "there is no such command; check its name, and that its environment is active".into()
    } else if name.extension().is_some_and(|extension| extension == "py") {
        format!("it is not a command; leave out the `--`, as in `adb record {word}`")
    } else {
        format!("it is not executable, or not on PATH; name what runs it, as in `adb record -- sh {word}`")
    }
}

/// The environment that adb was started in.
fn callers_environment() -> Environment {
    let mut environment: Environment = env::vars_os().collect();
    // In the C locale, the Python that runs adb has set LC_CTYPE. That would keep the program out of UTF-8 mode.
    if let Ok(original) = fs::read("/proc/self/environ") {
        match original.split(|&byte| byte == 0).find_map(|entry| entry.strip_prefix(b"LC_CTYPE=")) {
            Some(locale) => environment.insert("LC_CTYPE".into(), String::from_utf8_lossy(locale).as_ref().into()),
            None => environment.remove(OsStr::new("LC_CTYPE")),
        };
    }
    environment
}
