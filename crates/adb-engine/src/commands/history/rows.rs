//! A change as a reply shows it.

use adb_expr::{Datum, Doubt};
use adb_trace::{Position, StepKind};

use super::search::Search;
use crate::changes::{Commit, Comparison, Edit, Subject, Write, Writer, committed_by};
use crate::scope::{field, field_text, step_of};
use crate::{ChangeKind, ChangeRow, ChangeSite, Difference, Reason, Result, Shown, WriteRow, origins};

/// About how many characters of a value are shown.
const LENGTH: usize = 400;

/// Values up to this long are compared at a glance.
const GLANCE: usize = 60;

/// How many differences, and how many writes, are shown for one change.
const DIFFERENCES: usize = 8;
const WRITES: usize = 50;

/// A change of one track, before anything is read to show it.
pub struct Entry {
    track: usize,
    pub edit: Edit,
    effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Changed,
    Nothing,
    /// Nothing beyond a change in place during the same step.
    NothingMore,
    Uncommitted,
}

/// A value on one side of a change, if there is one, with the doubt that was met on the way to it.
type Side = (Option<Datum>, Option<Doubt>);

impl Entry {
    pub fn of(track: usize, edit: Edit) -> Self {
        Self { track, edit, effect: Effect::Changed }
    }
}

impl Search<'_> {
    /// The commits that wrote to the key and are not among a track's changes.
    pub fn idle_writes(&self, track: usize, changes: &[Entry]) -> Vec<Entry> {
        let commits = self.key.iter().flat_map(|_| &self.tracks[track].subject.commits);
        let (mut idle, mut previous) = (Vec::new(), 0);
        for commit in commits {
            let Some(position) = self.position_of(commit) else { continue };
            let latest = changes[..changes.partition_point(|entry| entry.edit.position <= position)].last();
            let effect = match latest.map_or(0, |entry| entry.edit.position) {
                _ if commit.checkpoint.is_none() => Effect::Uncommitted,
                latest if latest == position => Effect::Changed,
                latest if latest > previous => Effect::NothingMore,
                _ => Effect::Nothing,
            };
            if effect != Effect::Changed && !self.writes(commit).is_empty() {
                idle.push(Entry { track, edit: Edit { position, objects: Vec::new() }, effect });
            }
            previous = position;
        }
        idle
    }

    pub fn row(&self, entry: &Entry) -> Result<ChangeRow> {
        let (subject, position) = (&self.tracks[entry.track].subject, entry.edit.position);
        let commit = match entry.effect {
            Effect::Uncommitted => subject.commits.last(),
            _ => subject.commit_at(position).map(|(_, it)| it).filter(|it| self.position_of(it) == Some(position)),
        };
        let (before, after) = (self.side(subject, position.saturating_sub(1))?, self.side(subject, position)?);
        let writes = commit.map(|commit| self.writes(commit)).unwrap_or_default();
        let (mut rows, changed) = (Vec::new(), entry.effect == Effect::Changed);
        let idle = self.idle_among(&writes, &before, &after)?;
        for (write, &is_idle) in writes.iter().zip(&idle).take(WRITES) {
            rows.push(self.write_row(write, is_idle || entry.effect == Effect::Nothing)?);
        }
        let last_writer = writes.iter().zip(&idle).rfind(|(_, is_idle)| !**is_idle).map(|(write, _)| write);
        let own_writer = self.writer_of_part(subject, position, &writes, &after)?.and_then(|index| writes.get(index));
        let (kind, site, interval) = match (own_writer.or(last_writer).or(writes.last()), entry.effect) {
            (Some(write), effect) => {
                let kind = match effect {
                    Effect::Changed | Effect::Nothing => ChangeKind::Write,
                    Effect::NothingMore => ChangeKind::WriteInPlace,
                    Effect::Uncommitted => ChangeKind::Uncommitted,
                };
                (kind, self.write_site(write)?, None)
            }
            _ if commit.is_some() && entry.edit.objects.is_empty() => (ChangeKind::Loaded, self.site(position)?, None),
            _ => self.attribute(subject, &entry.edit, [&before.0, &after.0])?,
        };
        let (shown_before, shown_after) = (self.show_whole(&before)?, self.show_whole(&after)?);
        let is_long = shown_before.iter().chain(&shown_after).any(|it| it.repr.len() > GLANCE || it.repr.contains('…'));
        let mut differences = if changed && is_long { self.differences(entry, &before, &after)? } else { Vec::new() };
        let more_differences = differences.len() > DIFFERENCES;
        differences.truncate(DIFFERENCES);
        Ok(ChangeRow {
            kind,
            step: self.step(site.position, commit)?,
            site,
            thread_id: self.thread_id(subject)?,
            shown_at: position,
            interval,
            changed,
            before: shown_before,
            after: shown_after.filter(|_| entry.effect != Effect::Uncommitted),
            differences,
            more_differences,
            more_writes: writes.len() - rows.len(),
            writes: rows,
        })
    }

    /// Of several writes that a checkpoint took in, the one that an item within a key is from.
    fn writer_of_part(
        &self,
        subject: &Subject<'_>,
        position: Position,
        writes: &[&Write],
        after: &Side,
    ) -> Result<Option<usize>> {
        let Some(value) = after.0.as_ref().filter(|_| self.key.is_none() && writes.len() > 1) else { return Ok(None) };
        let commits = committed_by(&subject.commits, position);
        match origins::writer(self.session, self.text, value, &commits[commits.len().saturating_sub(2)..], writes) {
            Err(error) if error.is_about_a_value() => Ok(None),
            writer => writer,
        }
    }

    /// A commit's checkpoint, or else its last write.
    fn position_of(&self, commit: &Commit) -> Option<Position> {
        commit.checkpoint.as_ref().map(|event| event.position).or(commit.writes.last().map(|write| write.position))
    }

    /// What made a change that no write did, where, and within which interval if it was only bracketed.
    fn attribute(
        &self,
        subject: &Subject<'_>,
        edit: &Edit,
        values: [&Option<Datum>; 2],
    ) -> Result<(ChangeKind, ChangeSite, Option<[Position; 2]>)> {
        let timeline = &self.session.timeline;
        let author = timeline.author(edit)?;
        let [old, new] = values.map(|value| value.as_ref().and_then(Datum::identity));
        let is_call = timeline.trace.step(edit.position)?.is_some_and(|step| step.kind == StepKind::Call);
        let is_birth = edit.objects.is_empty() && subject.is_born_at(edit.position);
        let (kind, position) = match author.line {
            None if timeline.is_eval(edit.position)? => (ChangeKind::Eval, edit.position),
            _ if is_birth && subject.is_first_seen_at(edit.position) => (ChangeKind::Found, edit.position),
            line if is_birth && is_call => (ChangeKind::Call, line.unwrap_or(edit.position)),
            None if edit.objects.is_empty() => (ChangeKind::Found, edit.position),
            None => (ChangeKind::Unattributed, author.interval.as_ref().map_or(edit.position - 1, |it| it.start)),
            Some(line) if (old.is_some() && old == new) || !subject.commits.is_empty() => (ChangeKind::InPlace, line),
            Some(line) => (ChangeKind::Set, line),
        };
        let mut site = self.site(position)?;
        if matches!(kind, ChangeKind::Unattributed | ChangeKind::Eval) {
            site.location = Default::default();
        }
        Ok((kind, site, author.interval.filter(|_| !is_birth).map(|interval| [interval.start, interval.end])))
    }

    fn site(&self, position: Position) -> Result<ChangeSite> {
        let position = position.min(self.session.timeline.trace.end());
        let stop = self.session.stop(position, Reason::Change)?;
        Ok(ChangeSite { position, location: stop.location, node: stop.node, task: stop.task })
    }

    /// The input is written by the line that invoked the graph.
    fn write_site(&self, write: &Write) -> Result<ChangeSite> {
        let timeline = &self.session.timeline;
        let span = timeline.innermost(write.position)?.span();
        let called_at = match (&write.writer, timeline.trace.step(write.position)?.and_then(|step| step.place)) {
            (Writer::Input, _) => timeline.trace.span(span)?.called_at.filter(|&position| position > 0),
            (Writer::Update, Some(place)) => timeline.line_before(place.frame, write.position)?,
            _ => None,
        };
        self.site(called_at.map_or_else(|| timeline.write_line(write), Ok)?)
    }

    fn write_row(&self, write: &Write, changed_nothing: bool) -> Result<WriteRow> {
        let (timeline, heap) = (&self.session.timeline, self.session.heap());
        let result = write.task.map(|task| timeline.result_event(task)).transpose()?.flatten();
        let returned = result.map(|event| field(&heap, &event, "output", 0)).transpose()?.flatten();
        Ok(WriteRow {
            writer: match &write.writer {
                Writer::Node(name) => name.clone(),
                Writer::Input => "the input".into(),
                Writer::Update => "update_state".into(),
            },
            site: self.write_site(write)?,
            key: write.key.clone(),
            returned: self.show_side(&(returned, heap.take_doubt()))?,
            value: self.show(&timeline.written(&heap, write)?, heap.doubt())?,
            changed_nothing,
        })
    }

    /// Which of a step's writes added nothing: the empty ones, if the lengths show that the reducer only joined them.
    fn idle_among(&self, writes: &[&Write], before: &Side, after: &Side) -> Result<Vec<bool>> {
        let heap = self.session.heap();
        let length = |value: Option<&Datum>| value.and_then(|value| heap.len(value).ok());
        let mut lengths = Vec::new();
        for write in writes {
            lengths.push(length(Some(&self.session.timeline.written(&heap, write)?)));
        }
        let sum = lengths.iter().copied().chain([length(before.0.as_ref())]).sum::<Option<usize>>();
        let is_joined = self.key.is_some() && writes.len() > 1 && sum.is_some() && sum == length(after.0.as_ref());
        Ok(lengths.into_iter().map(|length| is_joined && length == Some(0)).collect())
    }

    fn differences(&self, entry: &Entry, before: &Side, after: &Side) -> Result<Vec<Difference>> {
        let ((Some(old), _), (Some(new), _)) = (before, after) else { return Ok(Vec::new()) };
        let (timeline, heap) = (&self.session.timeline, &self.session.heap());
        let comparison = Comparison { timeline, heap, edited: Some(&entry.edit.objects), limit: DIFFERENCES + 1 };
        let parts = match comparison.parts(old, new) {
            Err(error) if error.is_about_a_value() => Vec::new(),
            parts => parts?,
        };
        // Opaque objects that were passed on the way are no part of what differs.
        let met = heap.doubt().filter(|&doubt| doubt != Doubt::Opaque);
        let show = |part, (_, doubt): &Side| self.show_side(&(part, doubt.or(met)));
        let parts = parts.into_iter().map(|part| {
            Ok(Difference { path: part.path, before: show(part.before, before)?, after: show(part.after, after)? })
        });
        parts.collect()
    }

    fn side(&self, subject: &Subject<'_>, position: Position) -> Result<Side> {
        let heap = self.session.heap();
        Ok((subject.value(&heap, position)?, heap.doubt()))
    }

    /// The program may well have had a value where its record gives none.
    fn show_whole(&self, side: &Side) -> Result<Option<Shown>> {
        let unknown = side.1.map(|doubt| Shown { repr: "<unknown>".into(), certainty: Some(doubt).into() });
        Ok(self.show_side(side)?.or(unknown))
    }

    fn show_side(&self, (value, doubt): &Side) -> Result<Option<Shown>> {
        value.as_ref().map(|value| self.show(value, *doubt)).transpose()
    }

    fn show(&self, value: &Datum, doubt: Option<Doubt>) -> Result<Shown> {
        self.session.show_within(value, doubt, Some(LENGTH))
    }

    /// That of a commit, of the running task, or of the step that reducers are committing.
    fn step(&self, position: Position, commit: Option<&Commit>) -> Result<Option<i64>> {
        let timeline = &self.session.timeline;
        let span = timeline.innermost(position)?.span();
        Ok(
            match (
                commit.and_then(|it| it.checkpoint.as_ref()),
                timeline.strands.task(span),
                timeline.strands.run(span),
            ) {
                (Some(checkpoint), ..) => step_of(checkpoint),
                (_, Some(task), _) => timeline.trace.span(task)?.step,
                (.., Some(run)) => {
                    let previous = timeline.checkpoint_before(run, position.saturating_add(1))?;
                    previous.as_ref().and_then(step_of).map(|step| step.saturating_add(1))
                }
                _ => None,
            },
        )
    }

    fn thread_id(&self, subject: &Subject<'_>) -> Result<Option<String>> {
        let first = subject.commits.first().and_then(|commit| commit.checkpoint.as_ref());
        let Some(checkpoint) = first.filter(|_| self.tracks.len() > 1) else { return Ok(None) };
        let (heap, start) = (self.session.heap(), self.session.timeline.start_event(checkpoint.span)?);
        start.map_or(Ok(None), |start| field_text(&heap, &start, "thread_id"))
    }
}
