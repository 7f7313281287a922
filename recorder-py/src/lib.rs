//! `adb._native`: the recorder, and the `adb` command for the console script.
//!
//! [`hooks`] and [`api`] receive what the interpreter and the LangGraph taps report, and pass it
//! through [`active`] to the one [`recorder::Recorder`]. That keeps the program's frames and spans,
//! and a [`heap::Heap`] of shadows from which it logs changes. Only [`cpython`] touches raw objects.
//! A [`debugger`] can have the program halt.

mod active;
mod api;
mod classes;
mod code;
#[allow(unsafe_code, reason = "the one boundary with the C API")]
mod cpython;
mod debugger;
mod explanations;
mod faults;
mod files;
mod heap;
mod hooks;
mod reader;
mod recorder;
mod ticker;
mod tidy;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::api::control::{RecordError, leave_parent, main, note_packages, save, start, stop, unmatched_includes};
    #[pymodule_export]
    use crate::api::debugging::{await_debugger, await_input, await_turn, store_variable, untraced};
    #[pymodule_export]
    use crate::api::events::{
        Handover, adopt, begin, end, event, file_number, follow_config, gap, hand_over, note_secrets, note_task,
        note_variable, redacted,
    };
    #[pymodule_export]
    use crate::api::quiet::{copy_if_plain, definer, entries, is_a, items, text};
    #[pymodule_export]
    use crate::api::reading::{fast_paths, pack_floats};
    #[pymodule_export]
    use crate::faults::hold_warnings;
    #[pymodule_export]
    use crate::files::{is_trace, make_room, parse_size, summary};
    #[pymodule_export]
    use crate::hooks::output::{BufferTee, Tee, TextMethod};
    #[pymodule_export]
    use crate::hooks::work::LastToGo;
    #[pymodule_export]
    use crate::reader::{Reader, visible};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("SPAN", crate::api::span_variable(module.py())?)
    }
}
