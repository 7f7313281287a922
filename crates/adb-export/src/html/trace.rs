//! One trace's share of a page. What matters most goes in first, and each stage leaves room for those after it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use adb_engine::browse::album::{Album, Choice, Grain, Halt, Pool, Ref};
use adb_engine::browse::{Outline, WorkKind};
use adb_engine::{Session, Severity};
use adb_text::units::{count, grouped};
use adb_trace::Position;
use serde::Serialize;

use super::moments::Moments;
use super::overview::{Overview, WorkRow, bookmarks};
use super::store::Store;
use super::{PROGRESS, fitted};
use crate::Result;

/// Each position takes time, however few bytes it takes. So there is one at most for every so many bytes.
const BYTES_PER_POSITION: usize = 500;
const BYTES_PER_WORK: usize = 1_000;

/// No text gets more than this part of the room.
const TEXT_SHARE: usize = 16;

/// Texts over this length give way to positions once they take this part of the room.
const LARGE_TEXT: usize = 4_000;
const LARGE_SHARE: usize = 8;

/// How many items that have no room a stage passes over, in case the next is smaller.
const MISSES: usize = 3;

/// How much is shown of an exception, and of a value that a step changed.
const ERROR_LENGTH: usize = 4_000;
const CHANGE_LENGTH: usize = 400;

/// How many differences of one step are listed.
const DIFFERENCES: usize = 40;

/// Leads to all that the page has of a trace.
#[derive(Serialize)]
pub struct Index {
    overview: Ref,
    opening: Position,
    works: Vec<Ref>,
    /// Pairs of a piece of work's index and its details.
    details: Vec<Ref>,
    changes: Vec<Ref>,
    output: Vec<Ref>,
    /// In order of position.
    moments: Vec<Ref>,
    /// What had no room, such as "12 of 40 positions".
    pub left_out: Vec<String>,
}

/// What one step changed in a run's state.
#[derive(Serialize)]
struct Changes<'a> {
    run: usize,
    position: Option<Position>,
    step: Option<i64>,
    writers: &'a [String],
    differences: &'a [adb_engine::Difference],
    more: bool,
    unchanged: &'a [String],
    doubt: Option<adb_engine::Doubt>,
}

struct Packer<'a> {
    session: &'a mut Session,
    store: &'a mut Store,
    outline: &'a Outline,
    album: Album,
    moments: Moments,
    index: Index,
    /// The size of the store before this trace, and how much it may grow.
    base: usize,
    room: usize,
    progress: &'a dyn Fn(u64),
}

/// What came of packing a trace at one grain.
struct Attempt {
    index: Index,
    album: Album,
    has_landmarks: bool,
    has_all_wanted: bool,
}

/// Adds a trace to a store in some bytes, with the positions around its findings and any other landmarks.
/// None if not even its overview fits.
pub fn pack(
    session: &mut Session,
    store: &mut Store,
    room: usize,
    landmarks: &[Position],
    progress: (&AtomicU64, u64),
) -> Result<Option<Index>> {
    let (found, outline, base) = (session.findings()?.clone(), session.outline(), store.bytes());
    store.allow(base + room);
    let Some(overview) = fitted(store.put(&Overview::of(session, &found)?))? else { return Ok(None) };
    let problem = found.findings.iter().find(|it| it.level == Severity::Problem).map(|it| it.position);
    let notable = landmarks.first().copied().or(problem).or(session.last_stop()?.map(|stop| stop.position));
    let opening = notable.map_or_else(|| session.first_stop(), Ok)?;
    let findings = found.findings.iter().map(|finding| finding.position);
    let landmarks = [opening].into_iter().chain(landmarks.iter().copied()).chain(findings);
    let landmarks = Vec::from_iter(landmarks.chain(bookmarks(&session.info()).map(|(position, _)| position)));
    let choice = session.choose(&landmarks, room / BYTES_PER_WORK, room / BYTES_PER_POSITION)?;

    let (reached, traces) = progress;
    let before = reached.load(Ordering::Relaxed);
    let progress = &|percent| _ = reached.fetch_max(before + PROGRESS * percent / 100 / traces, Ordering::Relaxed);
    let (start, finest) = (store.extent(), Grain::finest(room / TEXT_SHARE));
    let mut grain = finest;
    // Positions matter more than the far ends of large values, and only packing shows what those take.
    loop {
        let (works, details, changes, output, moments, left_out) = Default::default();
        let index = Index { overview, opening, works, details, changes, output, moments, left_out };
        let (album, moments) = (Album::new(grain), Moments::default());
        let packer = Packer { session, store, outline: &outline, album, moments, index, base, room, progress };
        let Attempt { mut index, album, has_landmarks, has_all_wanted } = packer.run(&choice)?;
        let texts = album.long_texts();
        let large: usize = texts.iter().filter(|&&length| length > LARGE_TEXT).sum();
        let is_crowded = !has_landmarks || !has_all_wanted && large > room / LARGE_SHARE;
        if let Some(coarser) = grain.coarser(texts.iter().copied().max().unwrap_or(0)).filter(|_| is_crowded) {
            store.shrink_to(start);
            grain = coarser;
            continue;
        }
        let (has_cut_texts, has_cut_parts) = (grain.text < finest.text, grain.parts < finest.parts && album.has_gaps());
        index.left_out.extend(
            has_cut_texts.then(|| format!("all but the first {} characters of each text", grouped(grain.text))),
        );
        index.left_out.extend(has_cut_parts.then(|| "most parts of large containers".into()));
        return Ok(Some(index));
    }
}

impl Packer<'_> {
    fn run(mut self, Choice { works, works_at_landmarks, near_landmarks, others }: &Choice) -> Result<Attempt> {
        let listed = self.stage(20, 0..5, works, Self::add_work)?;
        let (marked, unmarked) = works[..listed].split_at(listed.min(*works_at_landmarks));
        let near = self.pick(35, 5..10, near_landmarks, Self::add_moment)?;
        // In order of time, so that each message is read once.
        let mut unmarked = unmarked.to_vec();
        unmarked.sort_unstable();
        let detailed = listed - self.pick(65, 10..25, &[marked, &unmarked].concat(), Self::add_details)?.len();
        let runs =
            Vec::from_iter(works[..listed].iter().copied().filter(|&it| self.outline.all[it].kind == WorkKind::Run));
        let compared = self.stage(72, 25..35, &runs, Self::add_changes)?;

        let end = self.session.info().end;
        self.session.visit(end)?;
        let printed = self.session.printed()?;
        let told = self.stage(77, 35..37, &Vec::from_iter(0..printed.count), |packer, index| {
            packer.index.output.push(packer.store.put_listed(&printed.item(packer.session, index)?)?);
            Ok(())
        })?;
        let has_landmarks = self.pick(100, 37..40, &near, Self::add_moment)?.is_empty();
        let has_all_wanted = self.pick(100, 40..100, others, Self::add_moment)?.is_empty();

        let Self { mut index, moments: Moments { all: mut moments, sources, .. }, outline, album, .. } = self;
        for (prefix, kept, all, noun) in [
            ("", moments.len() as u64, end + 1, "position"),
            ("", listed as u64, outline.all.len() as u64, "run tree row"),
            ("the input and output of ", detailed as u64, listed as u64, "run tree row"),
            ("state changes in ", compared as u64, runs.len() as u64, "run"),
            ("", told as u64, printed.count as u64, "output record"),
        ] {
            index
                .left_out
                .extend((kept < all).then(|| format!("{prefix}{} of {}", grouped(all - kept), count(all, noun))));
        }
        let files = sources.left_out.len();
        index.left_out.extend((files > 0).then(|| format!("the text of {}", count(files, "source file"))));
        moments.sort_unstable_by_key(|&(position, _)| position);
        index.moments = moments.into_iter().map(|(_, moment)| moment).collect();
        Ok(Attempt { index, album, has_landmarks, has_all_wanted })
    }

    /// Like a stage, for items that go in whole or not at all. It gives those that did not.
    fn pick<T: Copy>(
        &mut self,
        percent: usize,
        progress: Range<u64>,
        items: &[T],
        add: impl Fn(&mut Self, T) -> Result<(), Halt>,
    ) -> Result<Vec<T>> {
        let add_whole = |packer: &mut Self, item| {
            let extent = packer.store.extent();
            add(packer, item).inspect_err(|_| {
                packer.store.shrink_to(extent);
                packer.album.forget();
                packer.moments.forget();
            })
        };
        let (mut missed, mut rest) = (Vec::new(), items);
        while !rest.is_empty() && missed.len() <= MISSES {
            rest = &rest[self.stage(percent, progress.clone(), rest, add_whole)?..];
            missed.extend(rest.split_off_first());
        }
        Ok([&missed, rest].concat())
    }

    /// Adds items until some percentage of the room is taken, and tells how many went in.
    fn stage<T: Copy>(
        &mut self,
        percent: usize,
        progress: Range<u64>,
        items: &[T],
        add: impl Fn(&mut Self, T) -> Result<(), Halt>,
    ) -> Result<usize> {
        self.store.allow(self.base + self.room / 100 * percent);
        for (done, &item) in items.iter().enumerate() {
            (self.progress)(progress.start + (progress.end - progress.start) * done as u64 / items.len() as u64);
            if fitted(add(self, item))?.is_none() {
                return Ok(done);
            }
        }
        (self.progress)(progress.end);
        Ok(items.len())
    }

    fn add_work(&mut self, work: usize) -> Result<(), Halt> {
        self.index.works.push(self.store.put_listed(&WorkRow::of(work, &self.outline.all[work]))?);
        Ok(())
    }

    fn add_moment(&mut self, position: Position) -> Result<(), Halt> {
        self.moments.add(self.session, &mut self.album, self.store, position)
    }

    fn add_details(&mut self, work: usize) -> Result<(), Halt> {
        self.session.shorten_values(ERROR_LENGTH);
        if let Some(details) = self.album.details(self.session, self.store, &self.outline.all[work])? {
            self.index.details.push(self.store.put_listed(&(work, details))?);
        }
        Ok(())
    }

    fn add_changes(&mut self, run: usize) -> Result<(), Halt> {
        self.session.shorten_values(CHANGE_LENGTH);
        let Some(steps) = self.session.steps_of(&self.outline.all[run])? else { return Ok(()) };
        // The last is the cursor's own.
        for index in 0..steps.count() - 1 {
            let step = steps.whole_step(self.session, index)?;
            let differences = &step.differences[..step.differences.len().min(DIFFERENCES)];
            self.index.changes.push(self.store.put_listed(&Changes {
                run,
                position: step.checkpoint,
                step: step.step,
                writers: &step.writers,
                differences,
                more: step.has_more || differences.len() < step.differences.len(),
                unchanged: &step.unchanged,
                doubt: step.certainty.doubt,
            })?);
        }
        Ok(())
    }
}
