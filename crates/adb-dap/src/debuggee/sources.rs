//! Which text the editor shows for a recorded file: the workspace's, if that is the same, or else the trace's.
//!
//! A trace names its files by paths that may be a stranger's, so nothing outside the workspace is looked at.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use adb_engine::Session;
use adb_text::on_one_line;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Configuration;
use crate::error::{Error, Result, refuse};

/// A larger file is no program.
const LARGEST: u64 = 32 << 20;

pub struct Sources {
    /// As the editor knows it.
    workspace: PathBuf,
    /// By a recorded path, what was found for it.
    twins: HashMap<String, Twin>,
}

/// The workspace's file of a recorded one's name.
#[derive(Clone)]
struct Twin {
    path: PathBuf,
    is_same: bool,
    /// The file of the trace that it was held against, and when it was saved.
    compared: (u64, Option<SystemTime>),
}

/// A source, as the editor names it.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Named {
    path: Option<PathBuf>,
    source_reference: usize,
}

impl Named {
    /// nvim-dap gives only the name of its buffer, `dap-src://SESSION/REFERENCE/PATH`.
    fn reference(&self) -> usize {
        let in_name = || self.path.as_ref()?.to_str()?.strip_prefix("dap-src://")?.split('/').nth(1)?.parse().ok();
        in_name().unwrap_or(self.source_reference)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Wanted {
    source: Named,
    source_reference: usize,
}

impl Sources {
    pub fn new(configuration: &Configuration) -> Self {
        let chosen = configuration.workspace.as_ref().or(configuration.cwd.as_ref().filter(|it| it.is_absolute()));
        let workspace = chosen.map_or_else(env::current_dir, std::path::absolute).unwrap_or_default();
        Self { workspace, twins: HashMap::new() }
    }

    pub fn describe(&mut self, session: &Session, recorded: &str) -> Value {
        let name = on_one_line(recorded.rsplit(['/', '\\']).next().unwrap_or(recorded));
        match self.twin(session, recorded) {
            Some(Twin { path, is_same: true, .. }) => json!({"name": name, "path": path.to_string_lossy()}),
            _ => {
                let reference = session.source_paths().position(|path| path == recorded).map(|index| index + 1);
                json!({"name": name, "sourceReference": reference, "origin": "as recorded in the trace"})
            }
        }
    }

    pub fn list(&mut self, session: &Session) -> Value {
        json!({"sources": Vec::from_iter(session.source_paths().map(|path| self.describe(session, path)))})
    }

    pub fn content(&self, session: &Session, Wanted { source, source_reference }: Wanted) -> Result<Value> {
        let file = session.source_named(by_reference(session, source_reference.max(source.source_reference))?, 1)?.file;
        Ok(json!({"content": file.whole_text(), "mimeType": "text/x-python"}))
    }

    /// The path by which the session knows a file, and the editor's text if that is not the recorded one.
    pub fn recorded(&mut self, session: &Session, named: &Named) -> Result<(String, Option<String>)> {
        let Some(path) = named.path.as_ref().filter(|_| named.reference() == 0) else {
            return Ok((by_reference(session, named.reference())?.into(), None));
        };
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_it = |twin: &Twin| twin.path.canonicalize().is_ok_and(|twin| twin == real);
        let twins = session.source_paths().filter_map(|it| Some((it, self.twin(session, it).filter(is_it)?.is_same)));
        let recorded = twins.max_by_key(|&(recorded, is_same)| (is_same, real == Path::new(recorded)));
        let recorded = recorded.or_else(|| Some((session.source_paths().find(|it| real == Path::new(it))?, false)));
        match recorded {
            Some((recorded, is_same)) => Ok((recorded.into(), (!is_same).then(|| read(path).unwrap_or_default()))),
            // The program may yet import it.
            None if session.is_growing() => Ok((path.to_string_lossy().into(), None)),
            None => refuse("no line of this file ran in the recording"),
        }
    }

    fn twin(&mut self, session: &Session, recorded: &str) -> Option<Twin> {
        let stamp = |path: &Path| (session.edition().file, path.metadata().and_then(|file| file.modified()).ok());
        if let Some(known) = self.twins.get(recorded).filter(|known| known.compared == stamp(&known.path)) {
            return Some(known.clone());
        }
        let text = session.source_named(recorded, 1).ok()?.file;
        let is_same = |path: &Path| {
            let (own, recorded) = (read(path), text.whole_text().lines());
            own.is_some_and(|own| {
                own.lines().count() == recorded.clone().count() && own.lines().zip(recorded).all(is_as_recorded)
            })
        };
        // A running program is the user's own, wherever its files are.
        let own = session.program().map(|_| PathBuf::from(recorded));
        let twins = self.candidates(recorded).chain(own).filter(|path| path.is_file());
        let twins = twins.map(|path| Twin { is_same: is_same(&path), compared: stamp(&path), path });
        let twin = twins.min_by_key(|twin| !twin.is_same)?;
        self.twins.insert(recorded.into(), twin.clone());
        Some(twin)
    }

    /// Each end of a recorded path within the workspace, the longest first.
    fn candidates(&self, recorded: &str) -> impl Iterator<Item = PathBuf> {
        const DEEPEST: usize = 32;
        let is_a_name = |part: &&str| matches!(Path::new(part).components().next(), Some(Component::Normal(_)));
        let names = Vec::from_iter(recorded.rsplit(['/', '\\']).take_while(is_a_name).take(DEEPEST));
        let (workspace, real) = (self.workspace.clone(), self.workspace.canonicalize().ok());
        let paths =
            (1..=names.len()).rev().map(move |depth| workspace.join(PathBuf::from_iter(names[..depth].iter().rev())));
        paths.filter(move |path| {
            path.canonicalize().ok().zip(real.as_ref()).is_some_and(|(it, real)| it.starts_with(real))
        })
    }
}

/// Whether a line of the workspace is the recorded one, in which a placeholder stands for any text.
pub fn is_as_recorded((own, recorded): (&str, &str)) -> bool {
    let mut holes = adb_trace::placeholders(recorded.as_bytes()).map(|(hole, _)| hole);
    let Some(first) = holes.next() else { return own == recorded };
    let start = own.strip_prefix(&recorded[..first.start]).map(|rest| (rest, first.end));
    let last = holes.fold(start, |so_far, hole| {
        so_far.and_then(|(rest, from)| Some((rest.split_once(&recorded[from..hole.start])?.1, hole.end)))
    });
    last.is_some_and(|(rest, from)| rest.ends_with(&recorded[from..]))
}

fn by_reference(session: &Session, reference: usize) -> Result<&str> {
    let path = reference.checked_sub(1).and_then(|index| session.source_paths().nth(index));
    path.ok_or_else(|| Error::Refused("the trace has no such source; `loadedSources` lists those that it has".into()))
}

/// As the recorder keeps it, whatever its encoding.
fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST)?;
    Some(adb_trace::decode_source(&fs::read(path).ok()?))
}
