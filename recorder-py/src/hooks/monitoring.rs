//! The `sys.monitoring` back end. Library code reports its first call and nothing more.

use std::sync::Mutex;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyWeakrefReference};

use super::{explain_if_raised_in, report, report_instruction, report_line};
use crate::active;
use crate::cpython::callbacks::{Callback, make_callback};
use crate::cpython::frame::Frame;
use crate::cpython::{Obj, Owned};
use crate::recorder::{Exit, Verdict};

/// The ids that Python reserves for no kind of tool, and then the one for debuggers.
const TOOL_IDS: [u8; 3] = [4, 3, 0];

const GLOBAL_EVENTS: [&str; 5] = ["PY_START", "PY_RESUME", "PY_THROW", "RAISE", "PY_UNWIND"];
const LOCAL_EVENTS: [&str; 4] = ["LINE", "INSTRUCTION", "PY_RETURN", "PY_YIELD"];

static TOOL: Mutex<Option<Tool>> = Mutex::new(None);

struct Tool {
    id: u8,
    local_events: u32,
    set_local_events: Py<PyAny>,
    /// The code objects that have local events on, held weakly and by address, as a program can make them without end.
    codes: Py<PyDict>,
}

pub fn install(py: Python<'_>) -> PyResult<()> {
    let monitoring = py.import("sys")?.getattr("monitoring")?;
    let id = TOOL_IDS.into_iter().find(|id| monitoring.call_method1("use_tool_id", (id, "adb")).is_ok());
    let id = id.ok_or_else(|| PyRuntimeError::new_err("other tools use every id of sys.monitoring; turn one off"))?;
    let event = |name: &str| monitoring.getattr("events")?.getattr(name)?.extract::<u32>();
    let events = |names: &[&str]| names.iter().map(|name| event(name)).sum::<PyResult<u32>>();
    let set_local_events = monitoring.getattr("set_local_events")?.unbind();
    replace_tool(Some(Tool {
        id,
        local_events: events(&LOCAL_EVENTS)?,
        set_local_events,
        codes: PyDict::new(py).unbind(),
    }));
    for (name, callback) in callbacks(&monitoring)? {
        monitoring.call_method1("register_callback", (id, event(name)?, callback))?;
    }
    // An earlier recording, with other filters, may have switched off what this one needs.
    unmute(py)?;
    monitoring.call_method1("set_events", (id, events(&GLOBAL_EVENTS)?))?;

    // Frames that are already running will not report a start.
    for innermost in py.import("sys")?.call_method0("_current_frames")?.cast_into::<PyDict>()?.values() {
        let Some(innermost) = Obj::of(&innermost).as_frame() else { continue };
        let codes: Vec<Owned> = innermost.callers().filter_map(|frame| frame.code()).chain(innermost.code()).collect();
        let fresh = active::with(|recorder| {
            codes.iter().for_each(|code| drop(recorder.codes.running(code, &mut recorder.heap.log)));
            recorder.codes.take_fresh()
        });
        fresh.into_iter().for_each(turn_on);
    }
    Ok(())
}

pub fn uninstall(py: Python<'_>) -> PyResult<()> {
    let Some(tool) = replace_tool(None) else { return Ok(()) };
    let monitoring = py.import("sys")?.getattr("monitoring")?;
    monitoring.call_method1("set_events", (tool.id, 0))?;
    let references = tool.codes.bind(py).values().into_iter();
    for code in references.filter_map(|reference| reference.cast_into::<PyWeakrefReference>().ok()?.upgrade()) {
        tool.set_local_events.call1(py, (tool.id, code, 0))?;
    }
    monitoring.call_method1("free_tool_id", (tool.id,)).map(drop)
}

/// Turns on again every event that a callback has turned off for its place.
pub fn unmute(py: Python<'_>) -> PyResult<()> {
    py.import("sys")?.getattr("monitoring")?.call_method0("restart_events").map(drop)
}

/// Monitoring covers all threads by itself.
pub fn join_this_thread() {}

fn replace_tool(tool: Option<Tool>) -> Option<Tool> {
    std::mem::replace(&mut *TOOL.lock().ok()?, tool)
}

fn callbacks<'a>(monitoring: &Bound<'a, PyAny>) -> PyResult<&'a [(&'static str, Py<PyAny>)]> {
    static CALLBACKS: PyOnceLock<Vec<(&str, Py<PyAny>)>> = PyOnceLock::new();
    let make = || {
        let disable = &monitoring.getattr("DISABLE")?;
        let all = [
            ("PY_START", make_callback::<Enter>(disable)?),
            ("PY_RESUME", make_callback::<Enter>(disable)?),
            ("PY_THROW", make_callback::<Throw>(disable)?),
            ("LINE", make_callback::<Line>(disable)?),
            ("INSTRUCTION", make_callback::<Instruction>(disable)?),
            ("PY_RETURN", make_callback::<Return>(disable)?),
            ("PY_YIELD", make_callback::<Yield>(disable)?),
            ("RAISE", make_callback::<Raise>(disable)?),
            ("PY_UNWIND", make_callback::<Unwind>(disable)?),
        ];
        Ok(all.into_iter().map(|(name, callback)| (name, callback.unbind())).collect())
    };
    CALLBACKS.get_or_try_init(monitoring.py(), make).map(Vec::as_slice)
}

#[cold]
fn turn_on(codes: Vec<Owned>) {
    let result = Python::try_attach(|py| {
        let tool = TOOL.lock().ok().and_then(|tool| {
            tool.as_ref()
                .map(|tool| (tool.id, tool.local_events, tool.set_local_events.clone_ref(py), tool.codes.clone_ref(py)))
        });
        let Some((id, events, set_local_events, known)) = tool else { return Ok(()) };
        codes.iter().try_for_each(|code| {
            known.bind(py).set_item(code.address(), PyWeakrefReference::new(&code.bind(py))?)?;
            set_local_events.call1(py, (id, code.bind(py), events)).map(drop)
        })
    });
    if let Some(Err(error)) = result {
        crate::api::events::gap(&format!("some lines are not recorded: {error}"));
    }
}

struct Enter;
struct Throw;
struct Line;
struct Instruction;
struct Return;
struct Yield;
struct Raise;
struct Unwind;

impl Callback for Enter {
    fn call(code: &Obj, _: usize, _: Option<&Obj>) -> bool {
        let mut fresh = None;
        let is_users = report(|recorder| {
            let is_users = recorder.codes.is_users(code);
            if is_users {
                Frame::with_current(|frame| recorder.enter(frame, code));
            }
            fresh = recorder.codes.take_fresh();
            Some(is_users)
        });
        fresh.into_iter().for_each(turn_on);
        is_users != Some(false)
    }
}

// CPython refuses to switch off the events about exceptions.
impl Callback for Throw {
    fn call(code: &Obj, offset: usize, _: Option<&Obj>) -> bool {
        Enter::call(code, offset, None);
        true
    }
}

impl Callback for Line {
    fn call(_: &Obj, line: usize, _: Option<&Obj>) -> bool {
        Frame::with_current(|frame| report_line(frame, line as u32));
        true
    }
}

impl Callback for Instruction {
    fn call(_: &Obj, offset: usize, _: Option<&Obj>) -> bool {
        let verdict = Frame::with_current(|frame| match report_instruction(frame, offset / 2)? {
            Verdict::RepeatLine(line) => report_line(frame, line).map(|()| Verdict::KeepReporting),
            verdict => Some(verdict),
        });
        verdict != Some(Verdict::StopReporting)
    }
}

fn report_exit(code: &Obj, exit: Option<Exit<'_>>) -> bool {
    report(|recorder| {
        recorder.codes.known(code)?;
        Frame::with_current(|frame| recorder.exit(frame, exit?))
    });
    true
}

impl Callback for Return {
    fn call(code: &Obj, _: usize, value: Option<&Obj>) -> bool {
        report_exit(code, value.map(Exit::Return))
    }
}

impl Callback for Yield {
    fn call(code: &Obj, _: usize, value: Option<&Obj>) -> bool {
        report_exit(code, value.map(Exit::Yield))
    }
}

impl Callback for Unwind {
    fn call(code: &Obj, _: usize, _: Option<&Obj>) -> bool {
        report_exit(code, Some(Exit::Unwind))
    }
}

impl Callback for Raise {
    fn call(code: &Obj, _: usize, exception: Option<&Obj>) -> bool {
        exception.and_then(|exception| explain_if_raised_in(code, exception));
        report(|recorder| {
            recorder.codes.known(code)?;
            Frame::with_current(|frame| recorder.raise(frame, exception?))
        });
        true
    }
}
