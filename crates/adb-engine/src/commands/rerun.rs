//! `rerun`.

use std::path::{Component, Path};

use crate::{Edit, Fork, Reply, Rerun, Result, Session};

/// A path as an argument of a command, where a leading dash would read as an option.
pub fn as_argument(path: &std::path::Path) -> String {
    let path = path.to_string_lossy();
    if path.starts_with('-') { format!("./{path}") } else { path.into_owned() }
}

pub fn rerun(session: &mut Session, _: &str) -> Result<Reply> {
    let (trace, position) = (&session.timeline.trace, session.cursor.position);
    let path = as_argument(trace.path());
    let script = script_in(&trace.metadata().command).unwrap_or("SCRIPT");
    let command =
        |flags: &[&str]| [&["adb", "rerun", &path], flags, &[script]].concat().into_iter().map(Into::into).collect();
    let forks = Edit::ALL.into_iter().filter_map(|edit| {
        let ((_, span), [flag, value]) = (session.fork_point(position, edit).ok()?, edit.usage());
        let command = command(&["--at", &position.to_string(), flag, value]);
        Some(Fork { edit, name: span.name.clone(), position: span.start, command })
    });
    Ok(Reply::Rerun(Rerun { command: command(&[]), forks: forks.collect() }))
}

/// The command is for pasting and the trace may be a stranger's, so it names nothing outside the working folder.
fn script_in(command: &[String]) -> Option<&str> {
    let script = Path::new(command.get(1).filter(|word| word.ends_with(".py"))?);
    let is_near = script.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    (if is_near { script.as_os_str() } else { script.file_name()? }).to_str().filter(|name| !name.starts_with('-'))
}
