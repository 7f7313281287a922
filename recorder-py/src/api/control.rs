//! Starting and stopping.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use adb_cli::settings::Settings;
use adb_trace::{Log, Memory, Metadata, Status};
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;

use crate::code::bytecode::Opcodes;
use crate::code::filter::Filter;
use crate::code::sources::PROCESS_START;
use crate::cpython::{self, Obj};
use crate::faults::{self, Site};
use crate::heap::Budget;
use crate::recorder::{Recorder, Setup};
use crate::{active, hooks};

pyo3::create_exception!(adb, RecordError, PyException, "A recording could not be started.");

/// A fixed number of units for sweeps, in place of a share of the elapsed time.
const BUDGET_VARIABLE: &str = "ADB_SWEEP_BUDGET";

/// If set, frames are read through CPython's public API alone.
const PORTABLE_VARIABLE: &str = "ADB_PORTABLE_FRAMES";

static SECRETS: LazyLock<Memory> = LazyLock::new(Memory::default);

const DEFAULT_MAX_SIZE: u64 = 256_000_000;
const DEFAULT_KEEP_FILES: u64 = 4;

const UNKNOWN_LAYOUT: &str = "adb does not know how this Python lays out its frames, so recording is slower, \
    and more changes in place are marked as uncertain; try a newer adb";

/// `adb._recording.Options`.
#[derive(FromPyObject)]
pub struct Options {
    exact: bool,
    lines: bool,
    include: Vec<String>,
    exclude: Vec<String>,
    redact: bool,
    max_size: Option<u64>,
    keep_files: Option<u64>,
}

/// Where to look for code and for settings.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Folders {
    libraries: Vec<PathBuf>,
    own: PathBuf,
    settings: Vec<PathBuf>,
}

pub fn refusal(cause: impl ToString) -> PyErr {
    RecordError::new_err(cause.to_string())
}

#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>, python: PathBuf) -> i32 {
    py.detach(|| adb_cli::run(arguments, Some(python)))
}

#[pyfunction]
#[pyo3(signature = (path, options, folders, *, deferred, on_fault))]
pub fn start(
    py: Python<'_>,
    path: PathBuf,
    options: Options,
    folders: Folders,
    deferred: bool,
    on_fault: Py<PyAny>,
) -> PyResult<()> {
    if active::is_recording() {
        return Err(refusal("a recording is already going on in this process; end it first"));
    }
    faults::silence_panics();
    let lines = options.lines;
    let begin = || {
        active::install(prepare(py, path, options, folders, deferred)?, on_fault).map_err(refusal)?;
        let hooked = hooks::collector::install(py).and_then(|()| if lines { hooks::install(py) } else { Ok(()) });
        hooked.map_err(|error| refusal(error.value(py)))
    };
    let started = faults::contain(begin);
    if !matches!(started, Some(Ok(()))) {
        active::close(py, |_| Status::Unfinished);
    }
    if started.transpose()?.is_none() {
        faults::warn(&format!("the program runs unrecorded: {}", faults::describe_panic()));
    }
    Ok(())
}

fn prepare(py: Python<'_>, path: PathBuf, options: Options, folders: Folders, deferred: bool) -> PyResult<Recorder> {
    let Options { exact, lines, include, exclude, redact, max_size, keep_files } = options;
    let fault = Site::asked_for();
    Site::Start.pass(fault);
    LazyLock::force(&PROCESS_START);
    let directory = std::env::current_dir().unwrap_or_default();
    let metadata = Metadata { lines, exact, directory: directory.to_string_lossy().into(), ..describe_process(py)? };
    let sample_class = py.get_type::<RecordError>();
    let builtins = py.import("builtins")?.dict();
    let wants_probes = std::env::var_os(PORTABLE_VARIABLE).is_none();
    let has_probes = cpython::self_test(py, wants_probes && fault != Some(Site::Layout));
    let setup = Setup {
        path: directory.join(&path),
        filter: Filter::new(directory, folders.libraries, folders.own, &include, &exclude)
            .map_err(|error| refusal(format!("{error}; give a path, a glob or a module's name")))?,
        opcodes: Opcodes::of_interpreter(py)?,
        budget: Budget::new(exact, fixed_budget()?),
        max_size: max_size.unwrap_or(DEFAULT_MAX_SIZE),
        keep_files: keep_files.unwrap_or(DEFAULT_KEEP_FILES).max(1),
        lines,
        has_probes,
        fault,
        span_variable: Obj::of(super::span_variable(py)?),
        builtins: Obj::of(&builtins),
        sample_class: Obj::of(&sample_class).as_type().ok_or_else(|| PyTypeError::new_err("not a class"))?,
    };
    let redactor = Settings::find(&folders.settings).and_then(|settings| settings.redactor()).map_err(refusal)?;
    let redactor = redactor.filter(|_| redact).map(|redactor| redactor.remembering(&SECRETS));
    let create = if deferred { Log::deferred } else { Log::create };
    let mut recorder = Recorder::new(create(&path, metadata, redactor).map_err(refusal)?, setup);
    if lines && wants_probes && !has_probes {
        recorder.gap(UNKNOWN_LAYOUT);
        faults::warn(UNKNOWN_LAYOUT);
    }
    Ok(recorder)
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
pub fn stop(py: Python<'_>, failed: Option<bool>, packages: BTreeMap<String, String>) -> Option<OsString> {
    let last_words = |recorder: &mut Recorder| {
        recorder.heap.log.metadata().packages = packages;
        failed.map_or(Status::Unfinished, |failed| if failed { Status::Failed } else { Status::Finished })
    };
    active::close(py, last_words)?.path.map(PathBuf::into_os_string)
}

#[pyfunction]
pub fn note_packages(packages: BTreeMap<String, String>) {
    active::tell(|recorder| recorder.heap.log.metadata().packages = packages);
}

#[pyfunction]
pub fn save() {
    active::tell(Recorder::save);
}

#[pyfunction]
pub fn unmatched_includes() -> Vec<String> {
    active::with(|recorder| Some(recorder.codes.filter().unmatched().map(String::from).collect())).unwrap_or_default()
}

#[pyfunction]
#[pyo3(signature = (path))]
pub fn leave_parent(py: Python<'_>, path: Option<PathBuf>) -> bool {
    active::forks::leave_parent(py, path)
}
