//! Starting and stopping.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use adb_cli::settings::Settings;
use adb_trace::{Log, Metadata, Status};
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;

use crate::code::bytecode::Opcodes;
use crate::code::filter::Filter;
use crate::code::sources::PROCESS_START;
use crate::cpython::{self, Obj};
use crate::heap::Budget;
use crate::recorder::{Recorder, Setup};
use crate::{active, hooks};

pyo3::create_exception!(adb, RecordError, PyException, "A recording could not be started.");

/// A fixed number of units for sweeps, in place of a share of the elapsed time.
const BUDGET_VARIABLE: &str = "ADB_SWEEP_BUDGET";

/// If set, frames are read through CPython's public API alone.
const PORTABLE_VARIABLE: &str = "ADB_PORTABLE_FRAMES";

fn refusal(cause: impl ToString) -> PyErr {
    RecordError::new_err(cause.to_string())
}

#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>, python: PathBuf) -> i32 {
    py.detach(|| adb_cli::run(arguments, Some(python)))
}

#[pyfunction]
#[pyo3(signature = (path, *, exact, lines, include, exclude, library_folders, own_folder, settings_folders, redact, deferred))]
#[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn start(
    py: Python<'_>,
    path: PathBuf,
    exact: bool,
    lines: bool,
    include: Vec<String>,
    exclude: Vec<String>,
    library_folders: Vec<PathBuf>,
    own_folder: PathBuf,
    settings_folders: Vec<PathBuf>,
    redact: bool,
    deferred: bool,
) -> PyResult<()> {
    if active::is_recording() {
        return Err(refusal("a recording is already going on in this process; end it first"));
    }
    LazyLock::force(&PROCESS_START);
    let directory = std::env::current_dir().unwrap_or_default();
    let metadata = Metadata { lines, exact, directory: directory.to_string_lossy().into(), ..describe_process(py)? };
    let sample_class = py.get_type::<RecordError>();
    let builtins = py.import("builtins")?.dict();
    let setup = Setup {
        path: directory.join(&path),
        filter: Filter::new(directory, library_folders, own_folder, &include, &exclude)
            .map_err(|error| refusal(format!("{error}; give a path, a glob or a module's name")))?,
        opcodes: Opcodes::of_interpreter(py)?,
        budget: Budget::new(exact, fixed_budget()?),
        has_probes: cpython::self_test(py, std::env::var_os(PORTABLE_VARIABLE).is_none())?,
        span_variable: Obj::of(super::span_variable(py)?),
        builtins: Obj::of(&builtins),
        sample_class: Obj::of(&sample_class).as_type().ok_or_else(|| PyTypeError::new_err("not a class"))?,
    };
    let redactor = Settings::find(&settings_folders).and_then(|settings| settings.redactor()).map_err(refusal)?;
    let create = if deferred { Log::deferred } else { Log::create };
    let log = create(&path, metadata, redactor.filter(|_| redact)).map_err(refusal)?;
    let started = active::install(Recorder::new(log, setup)).map_err(PyErr::from).and_then(|()| {
        hooks::collector::install(py)?;
        if lines { hooks::install(py) } else { Ok(()) }
    });
    started.map_err(|error| {
        abandon(py);
        refusal(error.value(py))
    })
}

fn describe_process(py: Python<'_>) -> PyResult<Metadata> {
    let version = py.version_info();
    let command = py.import("sys")?.getattr("orig_argv")?;
    Ok(Metadata {
        python_version: format!("{}.{}.{}", version.major, version.minor, version.patch),
        platform: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        command: Obj::of(&command).list_items().filter_map(Obj::to_text).collect(),
        ..Metadata::default()
    })
}

fn fixed_budget() -> PyResult<Option<usize>> {
    let units = std::env::var(BUDGET_VARIABLE).ok().map(|units| units.parse());
    units.transpose().map_err(|_| refusal(format!("{BUDGET_VARIABLE} must be a whole number; correct it or unset it")))
}

#[pyfunction]
#[pyo3(signature = (*, failed, packages))]
pub fn stop(py: Python<'_>, failed: bool, packages: BTreeMap<String, String>) -> Option<String> {
    let recorder = active::take();
    abandon(py);
    let mut recorder = recorder?;
    recorder.heap.log.metadata().packages = packages;
    let path = recorder.path.clone();
    let (closed, released) = {
        let _pause = cpython::runtime::CollectorPause::new();
        recorder.finish(if failed { Status::Failed } else { Status::Finished })
    };
    drop(released);
    let shown = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(&path);
    let summary = closed.and_then(|exists| exists.then(|| adb_cli::summary(shown)).transpose());
    summary.inspect_err(|error| active::warn(&error.to_string())).ok()?
}

#[pyfunction]
pub fn abandon(py: Python<'_>) {
    drop(active::take());
    if let Err(error) = hooks::uninstall(py).and(hooks::collector::uninstall(py)) {
        active::warn(&format!("could not remove the recorder's hooks: {error}"));
    }
}
