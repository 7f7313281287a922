//! Where two runs first part, why, and what followed.
//!
//! | Stage | Gives |
//! |---|---|
//! | `script` | For each trace, its calls, statements and events, with digests of their values |
//! | `pairing` | Which of them belong together, and suspects where they disagree |
//! | `explain` | The suspects that the values bear out, as [`Difference`]s |

mod align;
mod explain;
mod kinship;
mod links;
mod lockstep;
mod notes;
mod pairing;
mod report;
mod script;
mod totals;
mod values;

use std::mem::take;
use std::{panic, thread};

use adb_trace::Metadata;

use self::links::Links;
pub use self::lockstep::{PairedVariable, Standpoint};
use self::pairing::{Pairing, Side};
pub use self::report::*;
use self::script::{Script, Source};
use self::values::{Measured, Noise, Reader};
use crate::timeline::Timeline;
use crate::{Result, Session};

/// What to compare.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether ids, times, addresses and ports count too.
    pub strict: bool,
    /// Regular expressions for more to leave out: their matches in texts, and the names that they match whole.
    pub ignored: Vec<String>,
    /// Whether the lines outside any graph run count.
    pub outside: bool,
    /// The most differences to find.
    pub limit: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { strict: false, ignored: Vec::new(), outside: false, limit: 1_000 }
    }
}

/// What both traces have, and so can be compared.
#[derive(Clone, Copy)]
struct Scope {
    lines: bool,
    outside: bool,
    source: bool,
}

/// Two traces that have been compared, and can be stepped through together.
pub struct Comparison {
    sessions: [Session; 2],
    report: Report,
    links: Links,
    noise: Noise,
    measured: [Measured; 2],
}

impl Comparison {
    /// Compares two traces. The first session's interrupter stops that, and its progress tells how far it is.
    pub fn new(mut sessions: [Session; 2], options: &Options) -> Result<Self> {
        let traces = sessions.each_ref().map(|session| &session.timeline.trace);
        let metadata = traces.map(|trace| trace.metadata());
        let noise = Noise::new(metadata, options.strict, &options.ignored)?;
        let sources = Source::of_both(traces)?;
        if let Some(difference) = kinship::unrelated(traces, &sources) {
            let report = Report { differences: vec![difference], ..Report::default() };
            return Ok(Self { sessions, report, links: Links::default(), noise, measured: Default::default() });
        }
        let lines = metadata.iter().all(|it| it.lines)
            && inlines_comprehensions(metadata[0]) == inlines_comprehensions(metadata[1]);
        let outside = options.outside && metadata.iter().all(|it| it.dropped.all_but_runs.is_empty());
        let scope = Scope { lines, outside, source: sources.iter().all(|it| it.is_whole) };
        let mut notes = notes::notes(traces, &sources, scope)?;

        let mut scripts = scan_both(sessions.each_mut().map(|session| &mut session.timeline), &sources, &noise, scope)?;
        let measured = scripts.each_mut().map(|script| take(&mut script.measured));
        let side = |side: usize| -> Result<_> {
            let (session, trace) = (&sessions[side], &sessions[side].timeline.trace);
            trace.renew_allowance();
            Ok(Side { session, trace, routes: session.routes()?, source: &sources[side], script: &scripts[side] })
        };
        let (sides, [ours, theirs]) = ([side(0)?, side(1)?], measured);
        let Pairing { suspects, links, uncompared, renames, tasks, statements, .. } = Pairing::of(sides)?;
        notes.extend(renames.iter().map(|[ours, theirs]| format!("The node `{ours}` is `{theirs}` in B.")));
        let links = Links::new(links);
        let mut readers = [Reader::new(sides[0].trace, &noise, ours), Reader::new(sides[1].trace, &noise, theirs)];
        let (differences, has_more) = explain::explain(sides, &mut readers, scope, &links, suspects, options.limit)?;
        let (measured, (totals, total)) = (readers.map(|reader| reader.measured), totals::totals(sessions.each_ref())?);
        let report = Report {
            differences,
            has_more,
            is_strict: options.strict,
            notes,
            uncompared,
            tasks,
            statements,
            totals,
            total,
        };
        Ok(Self { sessions, report, links, noise, measured })
    }

    /// What was found.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The two traces.
    pub fn sessions(&self) -> &[Session; 2] {
        &self.sessions
    }

    /// The report and the traces, for those who go on with each by itself.
    pub fn into_parts(self) -> (Report, [Session; 2]) {
        (self.report, self.sessions)
    }
}

fn inlines_comprehensions(recording: &Metadata) -> bool {
    !recording.python_version.starts_with("3.11.")
}

fn scan_both(
    [ours, theirs]: [&mut Timeline; 2],
    sources: &[Source; 2],
    noise: &Noise,
    scope: Scope,
) -> Result<[Script; 2]> {
    theirs.interrupted = ours.interrupted.clone();
    thread::scope(|threads| {
        let other = threads.spawn(move || script::scan(theirs, &sources[1], noise, scope));
        let script = script::scan(ours, &sources[0], noise, scope);
        Ok([script?, other.join().unwrap_or_else(|fault| panic::resume_unwind(fault))?])
    })
}
