//! The files that a program has yet to load, which are read from the disk so that they can have breakpoints.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adb_trace::{SourceId, SourceText, Trace};

use crate::{Error, Result, Session, sources};

/// How many entries of the project's folders are looked at for a name.
const MOST_ENTRIES: usize = 50_000;

/// Folders that hold none of the user's code. Nor do hidden ones and virtual environments.
const FOREIGN: [&str; 3] = ["__pycache__", "node_modules", "site-packages"];

impl Session {
    /// The source that is this file, by any of its paths.
    pub(crate) fn source_at(&self, path: &str) -> Option<SourceId> {
        find(&self.timeline.trace, path)
    }

    /// The first file that a program will run, until it has run a line.
    pub(crate) fn script(&self) -> Option<SourceId> {
        let script = self.live.as_ref()?.script.as_ref().filter(|_| self.timeline.trace.codes().is_empty())?;
        self.source_at(&script.to_string_lossy())
    }

    pub(super) fn add_foreseen(&self, trace: &mut Trace) {
        let broken = self.triggers().filter(|(id, ..)| *id > 0).filter_map(|(_, it, _)| it.location.file.as_ref());
        for path in self.live.iter().flat_map(|live| &live.foreseen).chain(broken) {
            if find(trace, path).is_none()
                && let (Some(text), _) =
                    (SourceText::File { path: path.into(), loaded_after: SystemTime::now() }).load()
            {
                trace.foresee(path.clone(), text);
            }
        }
    }

    /// Adds the files of a running program's project whose paths end in a name, although it has yet to load them.
    pub fn foresee_named(&mut self, name: &str) -> Result<()> {
        let directory = PathBuf::from(&self.timeline.trace.metadata().directory);
        let live = self.live()?;
        let folders = Vec::from_iter([&*directory].into_iter().chain(live.script.as_deref().and_then(Path::parent)));
        let named = folders.iter().map(|folder| folder.join(name)).find(|path| is_source(path));
        let found =
            named.and_then(|path| path.canonicalize().ok()).map_or_else(|| search(&folders, name), |it| vec![it]);
        if found.is_empty() {
            let place = directory.display();
            return Err(Error::NotFound(format!(
                "no Python file in {place} has a path that ends in {name}; give its whole path"
            )));
        }
        live.foreseen.extend(found.iter().map(|path| path.to_string_lossy().into_owned()));
        self.read_again()
    }
}

fn find(trace: &Trace, path: &str) -> Option<SourceId> {
    let all = || (0..).map(SourceId).zip(trace.sources());
    let linked = || {
        let real = Path::new(path).canonicalize().ok()?;
        all().find(|(_, source)| Path::new(&source.path).canonicalize().is_ok_and(|other| other == real))
    };
    all().find(|(_, source)| source.path == path).or_else(linked).map(|(id, _)| id)
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py") && path.is_file()
}

/// Breadth first, so that a large folder somewhere below cannot hide what is near.
fn search(roots: &[&Path], name: &str) -> Vec<PathBuf> {
    let (mut folders, mut found, mut room) =
        (VecDeque::from_iter(roots.iter().map(|&it| it.to_owned())), Vec::new(), MOST_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| room > 0) {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(room) {
            let (path, own) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            room -= 1;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_foreign = own.starts_with('.') || FOREIGN.contains(&&*own) || path.join("pyvenv.cfg").exists();
                folders.extend((!is_foreign).then_some(path));
            } else if sources::ends_with(&path.to_string_lossy(), name) && is_source(&path) && !found.contains(&path) {
                found.push(path);
            }
        }
    }
    found
}
