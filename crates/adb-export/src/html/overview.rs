//! What the page says of a trace as a whole: how it ended, its findings, and its tree of work.

use std::path::Path;

use adb_engine::browse::Work;
use adb_engine::{Finding, Findings, Info, Session};
use adb_text::{Page, findings, overview, units};
use adb_trace::{Position, Status};
use serde::Serialize;

/// How many findings, warnings and bookmarks are listed.
const MOST: usize = 100;

#[derive(Serialize)]
pub struct Overview {
    name: String,
    status: Status,
    ending: String,
    contents: String,
    end: Position,
    lines: bool,
    /// What `adb info` prints.
    about: String,
    verdict: Option<String>,
    /// Each with the piece of work that it is in.
    findings: Vec<(Finding, Option<usize>)>,
    bookmarks: Vec<(Position, String)>,
    /// Why the trace, or the list of findings, is less than the whole truth.
    warnings: Vec<String>,
}

/// One row of the run tree.
#[derive(Serialize)]
pub struct WorkRow<'a> {
    index: usize,
    parent: Option<usize>,
    kind: &'static str,
    name: &'a str,
    step: Option<i64>,
    start: Position,
    end: Option<Position>,
    outcome: &'static str,
    took: Option<String>,
}

impl Overview {
    pub fn of(session: &Session, found: &Findings) -> adb_engine::Result<Self> {
        // Where the trace lies on the sender's disk is nothing to the reader.
        let info = session.info();
        let name = Path::new(&info.path).file_name().map_or(info.path.clone(), |name| name.to_string_lossy().into());
        let info = Info { path: name.clone(), ..info };
        let warnings = text(|page| {
            overview::warnings(page, &info);
            findings::warnings(page, found);
        });
        let mut warnings = Vec::from_iter(warnings.lines().map(|it| it.trim_start_matches("warning: ").to_owned()));
        let unlisted = [(warnings.len(), "more warning"), (found.findings.len(), "more finding")];
        warnings.truncate(MOST);
        for (count, noun) in unlisted.into_iter().filter(|&(count, _)| count > MOST) {
            warnings.push(format!("`adb check` lists {}", units::count(count - MOST, noun)));
        }
        let findings = found.findings.iter().take(MOST).map(|it| Ok((it.clone(), session.work_at(it.position)?)));
        Ok(Self {
            name,
            status: info.status,
            ending: overview::status(&info),
            contents: overview::contents(&info),
            end: info.end,
            lines: info.lines,
            verdict: findings::totals(found),
            findings: findings.collect::<adb_engine::Result<_>>()?,
            bookmarks: bookmarks(&info).map(|(position, note)| (position, note.into())).collect(),
            warnings,
            about: text(|page| overview::info(page, &Info { gaps: Vec::new(), ..info })),
        })
    }
}

impl<'a> WorkRow<'a> {
    pub fn of(index: usize, work: &'a Work) -> Self {
        Self {
            index,
            parent: work.parent,
            kind: work.kind.into(),
            name: &work.name,
            step: work.step,
            start: work.start,
            end: work.end.map(|(end, _)| end),
            outcome: work.end.map_or("unfinished", |(_, outcome)| outcome.into()),
            took: work.duration_micros.map(units::duration),
        }
    }
}

pub fn bookmarks(info: &Info) -> impl Iterator<Item = (Position, &str)> {
    info.bookmarks.iter().take(MOST).map(|(&position, note)| (position, note.as_str()))
}

pub fn text(write: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(false, None);
    write(&mut page);
    page.into_text()
}
