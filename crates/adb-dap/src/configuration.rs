//! The arguments of `launch` and `attach`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Result, refuse};

/// A debug configuration, as `docs/editors.md` describes it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Configuration {
    trace: Option<PathBuf>,
    program: Option<PathBuf>,
    module: Option<String>,
    graph: Option<String>,
    /// Editors give it as a number or as a text.
    process_id: Option<Value>,
    /// The program's arguments.
    pub args: Vec<String>,
    /// More options of `adb run` or `adb attach`.
    pub options: Vec<String>,
    /// The folder to work in.
    pub cwd: Option<PathBuf>,
    /// Environment variables for the program. One without a value is taken away.
    pub env: BTreeMap<String, Option<String>>,
    /// Whether to stop at the first line.
    pub stop_on_entry: bool,
    /// Whether to set none of the editor's breakpoints.
    pub(crate) no_debug: bool,
    /// Where in a trace to begin.
    pub(crate) position: Option<u64>,
    /// The folder whose files the editor has. By default it is the one to work in.
    pub(crate) workspace: Option<PathBuf>,
}

/// What to debug.
#[derive(Debug)]
pub enum Subject<'a> {
    /// A trace to replay.
    Trace(&'a Path),
    /// A script to run.
    Script(&'a Path),
    /// A module to run.
    Module(&'a str),
    /// A graph to chat with, or a recording in progress, as `adb attach` takes them.
    Attached(String),
}

impl Configuration {
    pub(crate) fn subject(&self, is_attach: bool) -> Result<Subject<'_>> {
        let replayed_or_joined = |trace| match is_attach {
            true => Subject::Attached(Path::to_string_lossy(trace).into()),
            false => Subject::Trace(trace),
        };
        let process = self.process_id.as_ref().map(|id| id.as_str().map_or_else(|| id.to_string(), String::from));
        // An editor's "debug this file" gives any file as the program.
        let file = self.program.as_deref().map(|file| match file.extension() {
            Some(extension) if extension == "adb" => replayed_or_joined(file),
            _ => Subject::Script(file),
        });
        let named = [
            self.trace.as_deref().map(replayed_or_joined),
            file,
            self.module.as_deref().map(Subject::Module),
            self.graph.clone().map(Subject::Attached),
            process.map(Subject::Attached),
        ];
        match <[_; 1]>::try_from(Vec::from_iter(named.into_iter().flatten())) {
            Ok([only]) => Ok(only),
            Err(_) => refuse("give the configuration one of `trace`, `program`, `module`, `graph` and `processId`"),
        }
    }
}
