//! The recorded source files: finding one by the end of its path, its text, and the lines that ran.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use adb_trace::{SourceId, Trace};
use rustc_hash::FxHashMap;

use crate::suggest::{nearest_or, some_of};
use crate::{Error, Result};

/// What has been worked out about the files so far.
#[derive(Default)]
pub struct Texts {
    lines: RefCell<FxHashMap<SourceId, Rc<Lines>>>,
    /// For each file, the byte of its path at which its short name begins.
    short_names: OnceCell<Vec<usize>>,
    by_path: OnceCell<HashMap<String, SourceId>>,
}

/// A file's text, with the byte at which each line begins.
pub struct Lines {
    text: String,
    starts: Vec<usize>,
}

impl Lines {
    fn new(text: String) -> Self {
        let later = text.match_indices('\n').map(|(end, _)| end + 1);
        Self { starts: [0].into_iter().chain(later).filter(|&start| start < text.len()).collect(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The lines from one on, counted from 1.
    pub fn from(&self, first: u32) -> impl Iterator<Item = &str> {
        let start = first.checked_sub(1).and_then(|index| self.starts.get(index as usize));
        start.into_iter().flat_map(|&start| self.text[start..].lines())
    }
}

impl Texts {
    /// A file's lines; none if the recorder could not read it.
    pub fn lines(&self, trace: &Trace, source: SourceId) -> Result<Rc<Lines>> {
        if let Some(lines) = self.lines.borrow().get(&source) {
            return Ok(lines.clone());
        }
        let lines = Rc::new(Lines::new(trace.source_text(source)?.unwrap_or_default()));
        trace.spend(size_of_val(&lines.starts[..]))?;
        self.lines.borrow_mut().insert(source, lines.clone());
        Ok(lines)
    }

    /// One line, counted from 1.
    pub fn line(&self, trace: &Trace, source: SourceId, line: u32) -> Result<Option<String>> {
        let line = self.lines(trace, source)?.from(line).next().map(String::from);
        trace.spend(line.as_ref().map_or(0, String::len))?;
        Ok(line)
    }

    /// The first file that has this whole path.
    pub fn at_path(&self, trace: &Trace, path: &str) -> Option<SourceId> {
        let all = trace.sources().iter().enumerate().rev();
        let by_path = self.by_path.get_or_init(|| all.map(|(id, it)| (it.path.clone(), SourceId(id as u32))).collect());
        by_path.get(path).copied()
    }

    /// The shortest end of a file's path that tells it from all the others.
    pub fn short_name<'t>(&self, trace: &'t Trace, source: SourceId) -> Result<&'t str> {
        let (path, paths) = (&trace.source(source)?.path, trace.sources().iter().map(|source| source.path.as_str()));
        Ok(&path[self.short_names.get_or_init(|| short_names(paths))[source.0 as usize]..])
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
    let no_file = |message| Error::NoFile { name: name.into(), message };
    match matches.values().collect::<Vec<_>>()[..] {
        [&only] => Ok(only),
        [] if trace.sources().is_empty() => Err(no_file(no_code(trace).to_string())),
        [] => {
            let names: Vec<_> = all().map(|(_, path)| file_name(path)).collect();
            let others = format!("the files are {}; `--include` records others", some_of(&names));
            let remedy = nearest_or(file_name(name), &names, &others);
            Err(no_file(format!("no recorded file's path ends in {name}; {remedy}")))
        }
        _ => Err(Error::NotFound(format!("{name} could be any of {}; give more of its path", some_of(&paths)))),
    }
}

pub fn no_code(trace: &Trace) -> Error {
    if trace.metadata().dropped.lines {
        return Error::NotFound("the lines of code were dropped from this copy; its sender's trace has them".into());
    }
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

/// For each path, where its shortest end begins that no other path has.
fn short_names<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> Vec<usize> {
    let ends = |path: &'a str| {
        let starts = path.rmatch_indices(SEPARATORS).map(|(index, _)| index + 1).chain([0]);
        starts.take(DEEPEST_NAME).map(|start| (start, path[start..].replace('\\', "/")))
    };
    let mut owners = HashMap::new();
    for path in paths.clone() {
        for (_, end) in ends(path) {
            let owner = owners.entry(end).or_insert(Some(path));
            *owner = owner.filter(|&other| other == path);
        }
    }
    paths.map(|path| ends(path).find(|(_, end)| owners[end].is_some()).map_or(0, |(start, _)| start)).collect()
}

/// A trace may come from another operating system.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// Past this many folders a name is no shorter to read than its whole path.
const DEEPEST_NAME: usize = 8;

pub fn file_name(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

pub fn ends_with(path: &str, end: &str) -> bool {
    let mut parts = path.rsplit(SEPARATORS);
    let mut wanted = end.rsplit(SEPARATORS).filter(|part| !["", "."].contains(part)).peekable();
    wanted.peek().is_some() && wanted.all(|part| parts.next() == Some(part))
}

#[cfg(test)]
mod tests {
    use super::{ends_with, short_names};

    #[test]
    fn a_short_name_has_as_many_folders_as_it_needs() {
        let paths = ["/app/a/tools.py", r"C:\b\tools.py", "/app/main.py", "/app/main.py", "tools.py"];
        let names = short_names(paths.into_iter()).into_iter().zip(paths).map(|(start, path)| &path[start..]);
        assert_eq!(Vec::from_iter(names), ["a/tools.py", r"b\tools.py", "main.py", "main.py", "tools.py"]);
    }

    #[test]
    fn an_end_of_a_path_is_made_of_whole_names() {
        assert!(ends_with("/app/my agent/tools.py", "./my agent/tools.py"));
        assert!(ends_with(r"C:\app\tools.py", "app/tools.py"));
        assert!(!ends_with("/app/mytools.py", "tools.py"));
        assert!(!ends_with("/app/tools.py", ""));
    }
}
