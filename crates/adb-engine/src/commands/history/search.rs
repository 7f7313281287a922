//! What an expression given to `last` or `history` means: whose variables, and which threads' state.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use adb_expr::{Doubt, Expr, Heap};
use adb_trace::{Code, CodeId, ObjectId, Position, SpanId, Step};
use rustc_hash::FxHashMap;

use crate::changes::{Commit, Home, ROOT, Subject, Write, state_keys};
use crate::scope::View;
use crate::suggest::{nearest_or, some_of};
use crate::timeline::{Direction, Entry};
use crate::{Error, Followed, Result, Session};

pub struct Search<'a> {
    pub session: &'a Session,
    pub view: View<'a>,
    pub text: &'a str,
    pub expression: &'a Expr,
    /// One for each call or thread that it may be about.
    pub tracks: Vec<Track<'a>>,
    /// The one whose state is at the cursor.
    pub current: Option<usize>,
    /// The key of the state that the expression is, and no more.
    pub key: Option<&'a str>,
    meaning: Option<String>,
    /// What the program has at the cursor under the names that the expression calls, which may hide builtins.
    callees: Homes,
    pub branches: Branches,
}

/// Which branches of a thread that has forked are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Branches {
    All,
    /// The one that led to the cursor.
    Own,
}

pub struct Track<'a> {
    pub subject: Subject<'a>,
    /// From just before its variables come to be, until their call ends.
    pub within: Range<Position>,
}

/// The runs that go on from each other's checkpoints.
struct Thread {
    runs: Vec<SpanId>,
    keys: BTreeSet<String>,
}

type Homes = Vec<(String, Home)>;

impl<'a> Search<'a> {
    /// A name that is not in scope is a key of the state, or else a global, or else the one function's that has it.
    pub fn new(
        session: &'a Session,
        view: View<'a>,
        text: &'a str,
        expression: &'a Expr,
        branches: Branches,
    ) -> Result<Self> {
        let (tracks, current, key, meaning) = Default::default();
        let callees = view.callees(text, expression)?;
        let mut search = Self { session, view, text, expression, tracks, current, key, meaning, callees, branches };
        let (mut homes, threads) = (view.homes(expression)?, threads(session)?);
        let is_key = |name: &str| threads.iter().any(|thread| thread.keys.contains(name));
        // A node is often named after the key that it writes, and its function has no history worth asking for.
        homes.retain(|(name, home)| !(is_key(name) && is_definition(&view, name, home)));
        let names = expression.names();
        for &name in names.iter().filter(|name| !is_key(name)) {
            if !is_among(&homes, name) {
                homes.extend(search.at_the_end().home(name)?.map(|home| (name.into(), home)));
            }
        }
        let missing = Vec::from_iter(names.iter().copied().filter(|name| !is_among(&homes, name)));
        let reads_state = is_among(&homes, "$state");
        let is_plain_python = !names.iter().any(|name| name.starts_with('$'));
        if is_plain_python && missing.iter().any(|name| !is_key(name)) && search.look_elsewhere(&missing)? {
            return Ok(search);
        }
        let keys = Vec::from_iter(missing.into_iter().filter(|name| is_key(name)));
        homes.extend(keys.iter().map(|&key| (key.into(), Home::Key)));
        if !reads_state && keys.is_empty() {
            search.meaning = is_key(text).then(|| format!("the variable; the state's key is `$state['{text}']`"));
            let end = search.end_of(&homes)?;
            search.add(homes, Vec::new(), end);
            return Ok(search);
        }
        search.key = key_in(text).or(keys.contains(&text).then_some(text));
        search.meaning = keys.contains(&text).then(|| "a key of the state".into());
        search.follow_threads(&homes, &threads)?;
        Ok(search)
    }

    pub fn followed(&self, doubt: Option<Doubt>) -> Followed {
        Followed { expression: self.text.into(), meaning: self.meaning.clone(), certainty: doubt.into() }
    }

    /// The writes of a commit that are to keys which the expression names, or all if it takes the state whole.
    pub fn writes<'c>(&self, commit: &'c Commit) -> Vec<&'c Write> {
        let matters = |write: &&Write| match self.key {
            Some(key) => write.is_for(key),
            None => write.key == ROOT || self.mentions(&write.key) || self.is_whole_state(),
        };
        commit.writes.iter().filter(matters).collect()
    }

    /// Where no change was found, fails with the reason if the expression makes no sense.
    pub fn explain_silence(&self) -> Result<()> {
        let Some(track) = self.tracks.get(self.current.unwrap_or(0)).filter(|_| self.key.is_none()) else {
            return Ok(());
        };
        let last = track.within.end.saturating_sub(1);
        let mut has_changed = false;
        track.subject.changes(track.within.clone(), |_| has_changed = true)?;
        match track.subject.evaluate(&self.session.heap(), last) {
            Err(Error::Expression(adb_expr::Error::Name(name))) => Err(self.unknown(&name)?),
            Err(error) if !has_changed => Err(error),
            _ => Ok(()),
        }
    }

    pub fn nothing_earlier(&self, doubt: Option<Doubt>) -> String {
        let meaning = self.meaning.as_ref().map(|meaning| format!(" ({meaning})")).unwrap_or_default();
        let caveat = doubt.map(|doubt| format!(" on record (uncertain: {})", doubt.as_str())).unwrap_or_default();
        format!("`{0}`{meaning} has no earlier change{caveat}; `history {0}` lists them all", self.text)
    }

    fn at_the_end(&self) -> View<'a> {
        View::new(self.view.timeline, self.view.timeline.trace.end(), Entry::Span(SpanId::PROCESS))
    }

    fn add(&mut self, mut homes: Homes, commits: Vec<Commit>, end: Position) {
        let start = homes.iter().map(|(_, home)| home.birth().unwrap_or(0)).min().unwrap_or(0).saturating_sub(1);
        homes.extend(self.callees.iter().cloned());
        let subject = Subject::new(self.view.timeline, self.expression, homes, commits);
        self.tracks.push(Track { subject, within: start..end });
    }

    /// The position after the first of the calls whose variables these are has ended.
    fn end_of(&self, homes: &Homes) -> Result<Position> {
        let timeline = self.view.timeline;
        let mut end = timeline.trace.end();
        for (_, home) in homes {
            let &Home::Variable { frame, birth } = home else { continue };
            let is_own = |_, step: &Step| step.place.is_some_and(|place| place.frame == frame);
            let life = birth..timeline.trace.end();
            let last = timeline.find_step(life, Direction::Backward, |chunk| chunk.may_have_frame(frame), is_own)?;
            end = last.map_or(end, |(position, _)| end.min(position));
        }
        Ok(end.max(self.view.position) + 1)
    }

    /// The cursor's own thread if it is in one that has the key, and otherwise the outermost ones that have it.
    fn follow_threads(&mut self, homes: &Homes, threads: &[Thread]) -> Result<()> {
        let timeline = self.view.timeline;
        let has_key = |thread: &&Thread| match self.key {
            Some(key) => thread.keys.contains(key),
            None => thread.keys.iter().any(|key| self.mentions(key)),
        };
        let mut chosen = Vec::from_iter(threads.iter().filter(has_key));
        match self.key {
            _ if threads.is_empty() => _ = self.view.checkpoint()?,
            Some(key) if chosen.is_empty() => return Err(unknown_key(key, threads)),
            None if chosen.is_empty() || self.is_whole_state() => chosen = threads.iter().collect(),
            _ => {}
        }
        let depth = |thread: &Thread| thread.runs.first().map(|&run| timeline.strands.depth(run));
        let mut around = timeline.strands.lineage(self.view.entry.span());
        match around.find_map(|span| chosen.iter().copied().find(|thread| thread.runs.contains(&span))) {
            Some(own) => chosen = vec![own],
            None => {
                let outermost = chosen.iter().map(|thread| depth(thread)).min();
                chosen.retain(|thread| Some(depth(thread)) == outermost);
            }
        }
        let end = self.end_of(homes)?;
        for thread in chosen {
            self.add(homes.clone(), self.commits(thread)?, end);
        }
        let latest = |track: &Track| track.subject.commit_at(self.view.position).map(|(event, _)| event.position);
        self.current = (0..self.tracks.len()).max_by_key(|&index| self.tracks.get(index).map(latest));
        Ok(())
    }

    fn commits(&self, thread: &Thread) -> Result<Vec<Commit>> {
        let View { timeline, position, .. } = self.view;
        let has_begun = |&&run: &&SpanId| timeline.trace.span(run).is_ok_and(|run| run.start <= position);
        match thread.runs.iter().rfind(has_begun).filter(|_| self.branches == Branches::Own) {
            Some(&run) => {
                let mut runs = self.session.ancestry(run)?;
                runs.retain(|run| thread.runs.binary_search(run).is_ok());
                self.session.inherited_commits(&runs)
            }
            None => timeline.commits(&thread.runs),
        }
    }

    /// Follows names that are not in scope to the one module or function that has them, if any does.
    fn look_elsewhere(&mut self, missing: &[&str]) -> Result<bool> {
        let (timeline, trace) = (self.view.timeline, &self.view.timeline.trace);
        let mut elsewhere = Vec::new();
        for &name in missing {
            elsewhere.extend((!self.owners(&[name])?.is_empty()).then_some(name));
        }
        if elsewhere.is_empty() {
            return Ok(false);
        }
        let [(id, code)] = self.owners(&elsewhere)?[..] else { return Ok(false) };
        let calls = self.calls(id)?;
        self.meaning = Some(match calls.len() {
            1 => format!("in {}", self.describe(code)?),
            count => format!("in each of {count} calls of {}", self.describe(code)?),
        });
        for (position, step) in calls {
            timeline.check_interrupt()?;
            let homes = View::new(timeline, position, step.into()).homes(self.expression)?;
            let outlives = !homes.iter().any(|(_, home)| matches!(home, Home::Variable { .. }));
            self.add(homes, Vec::new(), if outlives { trace.end() } else { position } + 1);
        }
        Ok(true)
    }

    /// The functions and modules that have all of some names, but for closures that only share them with one that does.
    fn owners(&self, names: &[&str]) -> Result<Vec<(CodeId, &'a Code)>> {
        let mut owners = Vec::new();
        for (id, code) in (0..).map(CodeId).zip(self.view.timeline.trace.codes()) {
            let declares = |name: &&str| code.variables.iter().any(|variable| variable == name);
            if names.iter().all(declares) || (code.name == "<module>" && self.has_globals(id, names)?) {
                owners.push((id, code));
            }
        }
        let outer: BTreeSet<_> = owners.iter().map(|(_, code)| (code.source, code.qualified_name.as_str())).collect();
        owners.retain(|(_, Code { source, qualified_name, variables, cells, .. })| {
            let is_shared =
                |name: &&str| cells.iter().any(|&at| variables.get(at as usize).is_some_and(|it| it == name));
            let mut around = qualified_name.match_indices(".<locals>.").map(|(end, _)| &qualified_name[..end]);
            !(names.iter().all(is_shared) && around.any(|name| outer.contains(&(*source, name))))
        });
        Ok(owners)
    }

    fn has_globals(&self, module: CodeId, names: &[&str]) -> Result<bool> {
        let timeline = self.view.timeline;
        let last = timeline.find_step(
            timeline.whole(),
            Direction::Backward,
            |chunk| chunk.summary().lines.iter().any(|&(code, ..)| code == module),
            |_, step| step.place.is_some_and(|place| place.code == module),
        )?;
        let homes = last.map(|(position, step)| View::new(timeline, position, step.into()).homes(self.expression));
        Ok(homes.transpose()?.is_some_and(|homes| names.iter().all(|name| is_among(&homes, name))))
    }

    /// The last step of each call of a function, in the order of the calls.
    fn calls(&self, code: CodeId) -> Result<Vec<(Position, Step)>> {
        let (timeline, mut calls) = (self.view.timeline, BTreeMap::<ObjectId, _>::new());
        for chunk in timeline.trace.chunks(timeline.whole()) {
            timeline.check_interrupt()?;
            for (position, &step) in chunk.summary().positions().zip(chunk.steps()?.iter()) {
                calls
                    .extend(step.place.filter(|place| place.code == code).map(|place| (place.frame, (position, step))));
            }
        }
        Ok(calls.into_values().collect())
    }

    fn describe(&self, code: &Code) -> Result<String> {
        let file = self.session.texts.short_name(&self.view.timeline.trace, code.source)?;
        Ok(format!("{} ({file}:{})", code.name, code.first_line))
    }

    fn unknown(&self, name: &str) -> Result<Error> {
        let owners = self.owners(&[name])?;
        let owners = owners.iter().map(|(_, code)| self.describe(code)).collect::<Result<Vec<_>>>()?;
        if !owners.is_empty() {
            let remedy = "go to the one that you mean, as with `until FILE:LINE`";
            let owners = some_of(&owners);
            return Ok(Error::NotFound(format!(
                "`{name}` is not in scope here, but is a variable of {owners}; {remedy}"
            )));
        }
        let (timeline, trace) = (self.view.timeline, &self.view.timeline.trace);
        let mut names = BTreeSet::from_iter(self.view.names()?);
        names.extend(self.at_the_end().names()?);
        names.extend(trace.codes().iter().flat_map(|code| code.variables.iter().cloned()));
        names.extend(threads(self.session)?.into_iter().flat_map(|thread| thread.keys));
        let fallback = match timeline.has_lines {
            true => "`locals`, `globals` and `state` list the names",
            false => "this trace has no variables, and `state` lists the keys",
        };
        names.remove(name);
        let remedy = nearest_or(name, &Vec::from_iter(names), fallback);
        Ok(Error::NotFound(format!("`{name}` is no variable in scope and no key of the state; {remedy}")))
    }

    /// Whether a word stands by itself in the expression, as a name, an attribute or a string.
    fn mentions(&self, word: &str) -> bool {
        self.text.match_indices(word).any(|(start, _)| {
            !self.text[..start].ends_with(is_in_name) && !self.text[start + word.len()..].starts_with(is_in_name)
        })
    }

    fn is_whole_state(&self) -> bool {
        let is_key_next = |rest: &str| [".", "['", "[\""].iter().any(|start| rest.starts_with(start));
        self.text.split("$state").skip(1).any(|rest| !is_key_next(rest))
    }
}

fn threads(session: &Session) -> Result<Vec<Thread>> {
    let (timeline, mut threads, mut of_run) = (&session.timeline, Vec::new(), FxHashMap::default());
    for (&id, run) in &session.routes()?.runs {
        // Graphs with different states can share a name and a thread's id, each in a checkpointer of its own.
        let previous = run.previous.and_then(|previous| of_run.get(&previous).copied());
        let previous = previous.filter(|&(_, channels)| channels == &run.topology.channels);
        let index = previous.map_or(threads.len(), |(index, _)| index);
        of_run.insert(id, (index, &run.topology.channels));
        threads.extend((index == threads.len()).then(|| Thread { runs: Vec::new(), keys: BTreeSet::new() }));
        let Some(thread) = threads.get_mut(index) else { continue };
        thread.runs.push(id);
        thread.keys.extend(run.topology.channels.iter().map(|(key, _)| key.clone()));
        // A root channel that holds a dict declares none of its keys.
        let end = timeline.trace.span(id)?.end.unwrap_or(timeline.trace.end());
        if let Some(checkpoint) = timeline.checkpoint_before(id, end)? {
            thread.keys.extend(state_keys(&session.heap(), &checkpoint, 0)?.into_iter().map(|key| key.name));
        }
    }
    Ok(threads)
}

fn unknown_key(key: &str, threads: &[Thread]) -> Error {
    let keys = Vec::from_iter(threads.iter().flat_map(|thread| &thread.keys).collect::<BTreeSet<_>>());
    let remedy = nearest_or(key, &keys, &format!("the keys are {}", some_of(&keys)));
    Error::NotFound(format!("the state has no key `{key}`; {remedy}"))
}

/// The key in `$state.key` or `$state['key']`.
fn key_in(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("$state")?;
    let quoted = ['\'', '"'].into_iter().find_map(|quote| {
        let key = rest.strip_prefix('[')?.strip_suffix(']')?.strip_prefix(quote)?.strip_suffix(quote)?;
        (!key.contains([quote, '\\'])).then_some(key)
    });
    quoted.or(rest.strip_prefix('.').filter(|key| key.chars().all(is_in_name)))
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn is_among(homes: &Homes, name: &str) -> bool {
    homes.iter().any(|(other, _)| other == name)
}

fn is_definition(view: &View<'_>, name: &str, home: &Home) -> bool {
    let (trace, heap) = (&view.timeline.trace, Heap::new(&view.timeline.trace));
    let value = home.read(trace, &heap, name, view.position).ok().flatten();
    value.and_then(|value| heap.type_name(&value).ok()).is_some_and(|it| ["function", "module", "type"].contains(&&*it))
}
