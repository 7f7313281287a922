//! From what the user typed to a breakpoint with its sites.

use std::collections::BTreeSet;

use adb_expr::flow::Shape;
use adb_trace::{EventKind, Outcome, Position, SourceId, Span, SpanKind};

use super::Breakpoint;
use super::exceptions::{BUILT_IN, type_names};
use super::request::{KINDS, Setting, split_kind, split_location, split_moment, split_name, split_word};
use super::sites::Sites;
use crate::info::is_user_task;
use crate::routes::START;
use crate::sources::{line_counts, no_code};
use crate::suggest::{ends_in_a_guess, nearest_or, some_of};
use crate::{BreakpointKind, Error, Location, Moment, Result, Session, Trigger};

impl Session {
    /// The breakpoint that the arguments of `break` describe.
    pub(crate) fn breakpoint(&self, text: &str) -> Result<Breakpoint> {
        let (mut breakpoint, rest) = match split_kind(text) {
            Some((BreakpointKind::Line, rest)) => self.on_line(rest)?,
            Some((BreakpointKind::Change, rest)) => self.on_change(rest)?,
            Some((kind, rest)) => self.on_name(kind, rest)?,
            None => self.on_line(text)?,
        };
        let settings = Setting::parse_all(rest)?.into_iter().map(Setting::with_value).collect::<Result<Vec<_>>>()?;
        breakpoint.vet(&self.timeline, &settings)?;
        breakpoint.set(&self.timeline, &settings)?;
        Ok(breakpoint)
    }

    /// The same for `until`, to which a name by itself is a node's.
    pub(crate) fn goal(&self, text: &str) -> Result<Breakpoint> {
        let is_other = split_kind(text).is_some() || split_location(text).is_some();
        let nodes = Vec::from_iter(self.span_names(BreakpointKind::Node).into_iter().map(String::from));
        let is_node = split_name(text, BreakpointKind::Node, &nodes).0.is_some_and(|name| nodes.contains(&name));
        if !is_other && !is_node && self.spans_of(BreakpointKind::Tool, Some(split_word(text).0)).next().is_some() {
            return Err(Error::NotFound(format!("`{}` is a tool, so write `until tool {text}`", split_word(text).0)));
        }
        let goal = self.breakpoint(&if is_other && !is_node { text.into() } else { format!("node {text}") })?;
        match goal.row(&self.timeline).warning.or(goal.suspicion.clone().filter(|it| ends_in_a_guess(it))) {
            Some(warning) => Err(Error::NotFound(warning)),
            None if goal.logs() => Err(Error::usage("`log` belongs to `break`")),
            None => Ok(goal),
        }
    }

    /// The names that the trace has for a kind of breakpoint, in order.
    pub(crate) fn names_of(&self, kind: BreakpointKind) -> Result<Vec<String>> {
        let mut names = self.span_names(kind);
        match kind {
            BreakpointKind::Node => names.extend(self.routes()?.nodes()),
            BreakpointKind::State => {
                names.extend(self.routes()?.topologies().flat_map(|it| &it.channels).map(|(key, _)| key.as_str()));
                names.extend(self.state_hits()?.iter().map(|hit| hit.key.as_str()));
            }
            BreakpointKind::Exception => names.extend(self.timeline.raises()?.into_iter().flat_map(|it| it.lineage)),
            _ => {}
        }
        Ok(names.into_iter().map(Into::into).collect())
    }

    fn span_names(&self, kind: BreakpointKind) -> BTreeSet<&str> {
        self.spans_of(kind, None).map(|span| span.name.as_str()).collect()
    }

    fn spans_of(&self, kind: BreakpointKind, name: Option<&str>) -> impl Iterator<Item = &Span> {
        let spans = self.timeline.trace.spans().iter().filter(move |span| match kind {
            BreakpointKind::Node => is_user_task(span),
            BreakpointKind::Tool => span.kind == SpanKind::Tool,
            BreakpointKind::Llm => span.kind == SpanKind::Model,
            _ => false,
        });
        spans.filter(move |span| name.is_none_or(|name| span.name == name))
    }

    fn on_line<'a>(&self, text: &'a str) -> Result<(Breakpoint, &'a str)> {
        let (file, line, rest) = split_location(text).ok_or_else(|| self.not_a_place(text))?;
        if self.live.is_some() && !self.timeline.trace.metadata().lines {
            return Err(no_code(&self.timeline.trace));
        }
        let (trace, source) = (&self.timeline.trace, self.file(file)?);
        let counts = line_counts(trace, source);
        if !counts.contains_key(&line) && self.live.is_some() {
            self.check_that_line_can_run(source, line)?;
        } else if !counts.contains_key(&line) {
            let around = [counts.range(..line).next_back(), counts.range(line..).next()];
            let remedy = match around.map(|entry| entry.map(|(line, _)| line)) {
                [Some(above), Some(below)] => format!("the nearest lines that did are {above} and {below}"),
                [Some(only), None] | [None, Some(only)] => format!("the nearest line that did is {only}"),
                [None, None] => "nor did any other line of that file".into(),
            };
            let file = self.texts.short_name(trace, source)?;
            return Err(Error::NotFound(format!("{file}:{line} never ran{}; {remedy}", self.unless_in_a_gap())));
        }
        let location = self.locate_line(source, line)?;
        let trigger = Trigger { kind: BreakpointKind::Line, name: None, when: None, location };
        Ok((Breakpoint::new(trigger, Sites::Line(source, line)), rest))
    }

    fn check_that_line_can_run(&self, source: SourceId, line: u32) -> Result<()> {
        let trace = &self.timeline.trace;
        let remedy = match Shape::of(self.texts.lines(trace, source)?.text()).deciding_statement(line) {
            Some(first) if first <= line => return Ok(()),
            Some(next) => format!("the next line that has is {next}"),
            None => "nor has any later line".into(),
        };
        Err(Error::NotFound(format!("{}:{line} has no code to run; {remedy}", self.texts.short_name(trace, source)?)))
    }

    fn not_a_place(&self, text: &str) -> Error {
        let (word, _) = split_word(text);
        let has_it = |&kind: &BreakpointKind| self.spans_of(kind, Some(word)).next().is_some();
        match KINDS.into_iter().find(has_it).map(<&str>::from) {
            Some(kind) => Error::NotFound(format!("`{word}` is a {kind}, so write `break {kind} {text}`")),
            None => match &adb_expr::nearest(word, KINDS.map(<&str>::from))[..] {
                [kind, ..] => Error::NotFound(format!("`{word}` is no kind of breakpoint; did you mean `{kind}`?")),
                [] => Error::usage(format!("`{text}` begins with neither a line nor a kind of breakpoint")),
            },
        }
    }

    fn on_name<'a>(&self, kind: BreakpointKind, text: &'a str) -> Result<(Breakpoint, &'a str)> {
        let known = if kind == BreakpointKind::Exception { Vec::new() } else { self.names_of(kind)? };
        let (name, rest) =
            if kind == BreakpointKind::Transition { (None, text) } else { split_name(text, kind, &known) };
        let (when, rest) = match (kind, split_moment(rest)) {
            (BreakpointKind::Node, (when, rest)) => (when.or(Some(Moment::Before)), rest),
            _ => (None, rest),
        };
        let trigger = Trigger { kind, name, when, location: Location::default() };
        let mut breakpoint = Breakpoint::new(trigger, Sites::listed(Vec::new()));
        self.find_sites(&mut breakpoint).map(|()| (breakpoint, rest))
    }

    /// Gives a breakpoint on a name its sites, or says why it has none.
    pub(super) fn find_sites(&self, breakpoint: &mut Breakpoint) -> Result<()> {
        let (trigger, name) = (&breakpoint.trigger, breakpoint.trigger.name.as_deref());
        let (positions, mistake) = match trigger.kind {
            BreakpointKind::Exception => self.raises(&name.map(type_names).transpose()?.unwrap_or_default())?,
            BreakpointKind::Transition => (self.transitions()?, None),
            BreakpointKind::State => (self.key_changes(name)?, None),
            _ => (self.moments(trigger)?, None),
        };
        let mistake = if positions.is_empty() {
            mistake.map_or_else(|| self.wrong_name(trigger), |it| Ok(Some(it)))?
        } else {
            mistake
        };
        (breakpoint.absence, breakpoint.suspicion) = match mistake {
            // A program may yet come to it, if only after a restart.
            mistake if self.timeline.is_growing => (None, mistake),
            Some(mistake) if self.live.is_some() => (Some(mistake), None),
            Some(mistake) => return Err(Error::NotFound(mistake)),
            None => (positions.is_empty().then(|| self.absence(trigger)), None),
        };
        breakpoint.resite(Sites::listed(positions), None);
        Ok(())
    }

    /// The start of each task or call, or a task's successes or failures.
    fn moments(&self, &Trigger { kind, ref name, when, .. }: &Trigger) -> Result<Vec<Position>> {
        let spans = self.spans_of(kind, name.as_deref());
        let (outcome, event) = match when {
            None | Some(Moment::Before) => return Ok(spans.map(|span| span.start).collect()),
            // At its very end it would be too late to change its write.
            Some(Moment::After) if self.live.is_some() => (None, Some(EventKind::NodeReturn)),
            Some(Moment::After) => (Some(Outcome::Done), None),
            Some(Moment::Error) => (Some(Outcome::Failed), Some(EventKind::NodeRetry)),
        };
        let ended = spans.filter(|span| outcome.is_some() && span.outcome == outcome);
        let mut positions = Vec::from_iter(ended.filter_map(|span| span.end));
        for event in self.timeline.events(self.timeline.whole(), |kind| Some(kind) == event) {
            let event = event?;
            let is_meant = name.as_ref().map_or(event.name != START, |name| *name == event.name);
            positions.extend(is_meant.then_some(event.position));
        }
        Ok(positions)
    }

    /// With any mistake. A type that was never raised is none, unless it is near the name of another.
    fn raises(&self, wanted: &[&str]) -> Result<(Vec<Position>, Option<String>)> {
        let raises = self.timeline.raises()?;
        let known = Vec::from_iter(raises.iter().flat_map(|it| it.lineage.iter().copied()).chain(BUILT_IN.split(' ')));
        let mut remedies =
            wanted.iter().filter(|name| !known.contains(name)).map(|it| (it, nearest_or(it, &known, "")));
        let mistake =
            remedies.find(|it| !it.1.is_empty()).map(|(name, remedy)| format!("no `{name}` was raised; {remedy}"));
        let raises = raises.into_iter().filter(|raised| raised.matches(wanted));
        Ok((raises.flat_map(|raised| raised.positions).collect(), mistake))
    }

    /// What is wrong with a name that the trace does not have.
    fn wrong_name(&self, &Trigger { kind, ref name, .. }: &Trigger) -> Result<Option<String>> {
        let Some(name) = name.as_ref().filter(|_| kind != BreakpointKind::Exception) else { return Ok(None) };
        let (known, noun) = (self.names_of(kind)?, noun(kind));
        let remedy = remedy_for(kind, name, &known);
        // A graph declares its nodes and keys when it first runs, but a tool is known only once it is called.
        let is_too_early =
            known.is_empty() || !ends_in_a_guess(&remedy) && matches!(kind, BreakpointKind::Tool | BreakpointKind::Llm);
        Ok(match kind {
            _ if known.contains(name) || self.timeline.is_growing && is_too_early => None,
            _ if self.timeline.is_growing => Some(format!("the trace has no {noun} named `{name}` so far; {remedy}")),
            BreakpointKind::Tool => Some(format!("no tool named `{name}` ran in this trace; {remedy}")),
            _ => Some(format!("this trace has no {noun} named `{name}`; {remedy}")),
        })
    }

    /// Why a breakpoint has no site.
    fn absence(&self, &Trigger { kind, ref name, when, .. }: &Trigger) -> String {
        let (noun, has_run) = (noun(kind), self.spans_of(kind, name.as_deref()).next().is_some());
        let absence = match (kind, name) {
            (BreakpointKind::Exception, Some(name)) => format!("no `{name}` was raised"),
            (BreakpointKind::Exception, None) => "no exception was raised".into(),
            (BreakpointKind::Node, Some(name)) if !has_run => {
                format!("`{name}` is in the graph but never ran, as `why node {name}` explains")
            }
            _ => {
                let verb = match (kind, when) {
                    (BreakpointKind::State, _) => "changed",
                    (BreakpointKind::Transition, _) => "was made",
                    (_, None) => "was called",
                    (_, Some(Moment::Before)) => "ran",
                    (_, Some(Moment::After)) => "succeeded",
                    (_, Some(Moment::Error)) => "failed",
                };
                name.as_ref().map_or_else(|| format!("no {noun} {verb}"), |name| format!("`{name}` never {verb}"))
            }
        };
        absence + self.unless_in_a_gap()
    }

    fn unless_in_a_gap(&self) -> &'static str {
        match self.timeline.trace.metadata() {
            metadata if !metadata.dropped.all_but_runs.is_empty() => ", unless in what was dropped from this copy",
            metadata if !metadata.gaps.is_empty() => ", unless in a gap of this trace",
            _ => "",
        }
    }
}

fn noun(kind: BreakpointKind) -> &'static str {
    match kind {
        BreakpointKind::Llm => "model",
        BreakpointKind::State => "state key",
        kind => kind.into(),
    }
}

/// What to write instead of a name that the trace does not have.
fn remedy_for(kind: BreakpointKind, typed: &str, known: &[String]) -> String {
    let words = Vec::from_iter(typed.split(|letter: char| !(letter.is_alphanumeric() || "_-".contains(letter))));
    let meant = Vec::from_iter(known.iter().filter(|name| words.contains(&name.as_str())));
    let has_moment = words.last().is_some_and(|word| word.parse::<Moment>().is_ok());
    let word = <&str>::from(kind);
    match (kind, &meant[..]) {
        (BreakpointKind::Tool | BreakpointKind::Llm, _) if has_moment => {
            "a call stops only at its start, where `$result` or `$error` already says how it ends".into()
        }
        (_, [first, second, ..]) if typed.contains([',', '|']) => {
            format!("set one breakpoint for each, as in `break {word} {first}` and `break {word} {second}`")
        }
        (_, [name, ..]) => nearest_or(typed, known, &format!("did you mean `{name}`?")),
        (BreakpointKind::Tool, _) if known.is_empty() => "nor did any other".into(),
        _ if known.is_empty() => "nor any other".into(),
        (BreakpointKind::Tool, _) => nearest_or(typed, known, &format!("those that did are {}", some_of(known))),
        _ => nearest_or(typed, known, &format!("it has {}", some_of(known))),
    }
}
