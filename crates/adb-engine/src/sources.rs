//! The recorded source files: finding one by the end of its path, its text, and the lines that ran.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use adb_trace::{SourceId, Trace};
use rustc_hash::FxHashMap;

use crate::suggest::{nearest_or, some_of};
use crate::{Error, Result};

/// The texts that have been unpacked so far, as lines.
#[derive(Default)]
pub struct Texts(RefCell<FxHashMap<SourceId, Rc<[String]>>>);

impl Texts {
    /// A file's lines; none if the recorder could not read it.
    pub fn lines(&self, trace: &Trace, source: SourceId) -> Result<Rc<[String]>> {
        if let Some(lines) = self.0.borrow().get(&source) {
            return Ok(lines.clone());
        }
        let text = trace.source_text(source)?.unwrap_or_default();
        let lines: Rc<[_]> = text.lines().map(String::from).collect();
        self.0.borrow_mut().insert(source, lines.clone());
        Ok(lines)
    }

    /// One line, counted from 1.
    pub fn line(&self, trace: &Trace, source: SourceId, line: u32) -> Result<Option<String>> {
        let lines = self.lines(trace, source)?;
        Ok(line.checked_sub(1).and_then(|index| lines.get(index as usize)).cloned())
    }
}

/// The file whose path ends in `name`.
pub fn find(trace: &Trace, name: &str) -> Result<SourceId> {
    let name = name.trim_matches(['"', '\'']);
    let all = || (0..).map(SourceId).zip(trace.sources().iter().map(|source| &source.path));
    if let Some((id, _)) = all().find(|(_, path)| *path == name) {
        return Ok(id);
    }
    let matches: BTreeMap<_, _> =
        all().filter(|(_, path)| ends_with(path, name)).map(|(id, path)| (path, id)).collect();
    let paths: Vec<_> = matches.keys().collect();
    match matches.values().collect::<Vec<_>>()[..] {
        [&only] => Ok(only),
        [] if trace.sources().is_empty() => Err(no_code()),
        [] => {
            let names: Vec<_> = all().map(|(_, path)| file_name(path)).collect();
            let others = format!("the files are {}; `--include` records others", some_of(&names));
            let remedy = nearest_or(file_name(name), &names, &others);
            Err(Error::NotFound(format!("no recorded file's path ends in {name}; {remedy}")))
        }
        _ => Err(Error::NotFound(format!("{name} could be any of {}; give more of its path", some_of(&paths)))),
    }
}

pub fn no_code() -> Error {
    Error::NotFound("this trace has no lines of code; record without `--no-lines`, or add code with `--include`".into())
}

/// How many times each line of a file ran.
pub fn line_counts(trace: &Trace, source: SourceId) -> BTreeMap<u32, u64> {
    let mut counts = BTreeMap::new();
    for &(code, line, count) in trace.chunks(0..trace.end()).flat_map(|c| &c.summary().lines) {
        if trace.code(code).is_ok_and(|code| code.source == source) {
            *counts.entry(line).or_default() += u64::from(count);
        }
    }
    counts
}

/// The shortest end of a path that tells it from all the others.
pub fn short_name<'a>(trace: &Trace, path: &'a str) -> &'a str {
    let ends = path.rmatch_indices(SEPARATORS).map(|(index, _)| &path[index + 1..]);
    let is_unique = |end: &&str| trace.sources().iter().all(|other| other.path == path || !ends_with(&other.path, end));
    ends.take(DEEPEST_NAME).find(is_unique).unwrap_or(path)
}

/// A trace may come from another operating system.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// Past this many folders a name is no shorter to read than its whole path.
const DEEPEST_NAME: usize = 8;

fn file_name(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

fn ends_with(path: &str, end: &str) -> bool {
    let mut parts = path.rsplit(SEPARATORS);
    let mut wanted = end.rsplit(SEPARATORS).filter(|part| !["", "."].contains(part)).peekable();
    wanted.peek().is_some() && wanted.all(|part| parts.next() == Some(part))
}

#[cfg(test)]
mod tests {
    use super::ends_with;

    #[test]
    fn an_end_of_a_path_is_made_of_whole_names() {
        assert!(ends_with("/app/my agent/tools.py", "./my agent/tools.py"));
        assert!(ends_with(r"C:\app\tools.py", "app/tools.py"));
        assert!(!ends_with("/app/mytools.py", "tools.py"));
        assert!(!ends_with("/app/tools.py", ""));
    }
}
