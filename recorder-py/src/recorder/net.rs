//! A debugger's traps. Its own thread sets them, so nothing here is Python's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use adb_expr::Expr;
use adb_link::{Cause, Site, Trap};
use adb_trace::{ObjectId, Position, SpanId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::debugger::Link;

#[derive(Default)]
pub struct Net {
    pub link: Option<Arc<Link>>,
    /// Whether any step can be caught. This is all that a step costs without a debugger.
    pub(super) is_cast: bool,
    pub(super) catches_anything: bool,
    pub(super) traps: Vec<Armed>,
    /// The numbers of the only lines that can be caught, unless any can.
    pub(super) lines: Option<FxHashSet<u32>>,
    /// Whether a condition has a `$` name.
    pub(super) reads_the_graph: bool,
    /// The objects whose change is caught, until the heap has taken them over.
    pub(super) watched: Option<FxHashSet<ObjectId>>,
    /// What each run had under each key at its latest checkpoint.
    pub(super) states: FxHashMap<(SpanId, String), Value>,
    /// What each frame had in each variable at its latest line.
    pub(super) variables: FxHashMap<(ObjectId, String), Value>,
    pub(super) catch: Option<Catch>,
    pub(super) real_paths: RealPaths,
}

pub(super) struct Armed {
    pub site: Site,
    pub condition: Option<Expr>,
    pub skip: u64,
}

/// What follows from a step, once that has really been taken.
pub(super) struct Catch {
    pub position: Position,
    pub halt: Option<Cause>,
    /// The traps that have one less to skip.
    pub skipped: Vec<usize>,
}

impl Net {
    pub fn cast(&mut self, traps: Vec<Trap>) {
        let (mut lines, mut watched, mut keys) = (Some(FxHashSet::default()), FxHashSet::default(), Vec::new());
        for Trap { site, .. } in &traps {
            match site {
                &Site::Line { line, .. } => _ = lines.as_mut().map(|lines| lines.insert(line)),
                Site::LineOf(_) | Site::Rebinding { .. } | Site::Within { .. } => lines = None,
                Site::State { key, objects } => {
                    watched.extend(objects);
                    keys.extend(key);
                }
                _ => {}
            }
        }
        self.states.retain(|(_, key), _| keys.contains(&key));
        self.variables.retain(|(frame, name), _| {
            traps.iter().any(|trap| trap.site == Site::Rebinding { frame: *frame, name: name.clone() })
        });
        let arm = |Trap { site, condition, skip }| Armed {
            site,
            skip,
            condition: condition.and_then(|it| Expr::parse(&it).ok()),
        };
        (self.lines, self.watched, self.traps) = (lines, Some(watched), traps.into_iter().map(arm).collect());
        let conditions = self.traps.iter().filter_map(|trap| trap.condition.as_ref());
        self.reads_the_graph = conditions.flat_map(Expr::names).any(|name| name.starts_with('$'));
        self.catch.iter_mut().for_each(|catch| catch.skipped.clear());
        self.catch_anything(self.catches_anything);
    }

    pub fn catch_anything(&mut self, is_wanted: bool) {
        (self.catches_anything, self.is_cast) = (is_wanted, is_wanted || !self.traps.is_empty());
    }

    /// The debugger has gone.
    pub fn take_in(&mut self) {
        *self = Self { watched: Some(FxHashSet::default()), ..Self::default() };
    }
}

/// A file can be loaded through a link, under another path than the debugger knows it by.
#[derive(Default)]
pub(super) struct RealPaths(FxHashMap<PathBuf, PathBuf>);

impl RealPaths {
    pub fn are_same(&mut self, a: &Path, b: &Path) -> bool {
        a == b || {
            for path in [a, b] {
                if !self.0.contains_key(path) {
                    self.0.insert(path.into(), path.canonicalize().unwrap_or_else(|_| path.into()));
                }
            }
            self.0[a] == self.0[b]
        }
    }
}
