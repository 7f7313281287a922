//! Run: the tree of runs, steps, nodes and calls.

use std::collections::{BTreeMap, BTreeSet};

use adb_engine::browse::{Outline, Standing, WorkKind};
use adb_engine::{BreakpointKind, Result, Severity};
use adb_text::units::{count, duration};
use adb_text::{FAINT, GRAPH, NAME, PLAIN};

use super::{Content, Context, Item, Listing, Subject, named_place, signs};

#[derive(Default)]
pub struct Run {
    /// Each of these is an index of the outline.
    shown: Vec<usize>,
    folded: BTreeSet<usize>,
    current: Option<usize>,
    findings: BTreeMap<usize, Severity>,
    /// How many findings those were made from.
    marked: usize,
}

impl Run {
    fn list(&mut self, outline: &Outline) {
        let next =
            |&index: &usize| Some(if self.folded.contains(&index) { outline.all[index].inside.end } else { index + 1 });
        let mut indexes = Some(0);
        self.shown.clear();
        while let Some(index) = indexes.filter(|&index| index < outline.all.len()) {
            self.shown.push(index);
            indexes = next(&index);
        }
    }

    /// The row of some work, or of the fold that hides it.
    fn row_of(&self, index: usize) -> Option<usize> {
        self.shown.partition_point(|&shown| shown <= index).checked_sub(1)
    }
}

impl Content for Run {
    fn load(&mut self, Context { session, board, .. }: Context<'_>, _: usize) -> Result<Listing> {
        if self.shown.is_empty() {
            self.list(&session.outline());
        }
        for finding in &board.findings()[self.marked.min(board.findings().len())..] {
            session
                .work_at(finding.position)?
                .into_iter()
                .for_each(|work| _ = self.findings.entry(work).or_insert(finding.level));
        }
        (self.marked, self.current) = (board.findings().len(), session.work_at(session.position())?);
        // Between tasks, the place to look is the latest of them.
        let outline = session.outline();
        let around = self.current.map_or(0..outline.all.len(), |index| outline.all[index].inside.clone());
        let is_between = self.current.is_none_or(|index| outline.all[index].kind == WorkKind::Run);
        let latest = around.rev().filter(|_| is_between).find(|&it| outline.all[it].start <= session.position());
        let current = latest.or(self.current).and_then(|index| self.row_of(index)).or(Some(0));
        let absence = "No graph ran in this trace, and no model or tool was called.";
        Ok(Listing { current, margin: 2, ..Listing::of(self.shown.len(), absence) })
    }

    fn item(&self, context: Context<'_>, row: usize) -> Result<Item> {
        let (session, index, mut page) = (context.session, self.shown[row], context.page());
        let (outline, is_folded) = (session.outline(), self.folded.contains(&index));
        let work = &outline.all[index];
        let (standing, is_current) = (work.standing(session.position()), self.current == Some(index));
        let (sign_style, sign) = signs::standing(standing);
        let style = match work.kind {
            _ if standing == Standing::Pending => FAINT,
            WorkKind::Run | WorkKind::Step | WorkKind::Task => PLAIN,
            WorkKind::Model => GRAPH,
            WorkKind::Tool | WorkKind::Retriever => NAME,
        };
        page.tab(work.depth.min(context.width / 4)).put(sign_style, sign).put(PLAIN, " ");
        match work.kind {
            WorkKind::Step => page.put(FAINT, "step "),
            WorkKind::Task => &mut page,
            kind => page.put(FAINT, format!("{} ", <&str>::from(kind))),
        };
        work.step.iter().for_each(|step| _ = page.put(FAINT, format!("{step} ")));
        page.put(if is_current { style.bold().underline() } else { style }, &work.name);
        if is_folded {
            page.put(FAINT, format!(" ▸ {}", count(work.inside.len(), "row")));
        }
        let covered = index..if is_folded { work.inside.end } else { index + 1 };
        let finding = self.findings.range(covered).map(|(_, &level)| level).min();
        let tokens = signs::tokens(session.tokens_so_far(index..work.inside.end)?);
        let took = work.duration_micros.filter(|_| !matches!(standing, Standing::Pending | Standing::Running));
        let item = Item::cut(page).with_aside(|page| {
            finding.map(signs::severity).into_iter().for_each(|(style, sign)| _ = page.put(style, sign));
            tokens.iter().for_each(|tokens| _ = page.put(FAINT, format!(" {tokens} tok")));
            // A narrow pane has no room for both, and a name matters more.
            if context.width >= 36 || tokens.is_none() {
                took.iter().for_each(|&micros| _ = page.put(FAINT, format!(" {:>6}", duration(micros))));
            }
        });
        let kind = match work.kind {
            WorkKind::Task => Some(BreakpointKind::Node),
            WorkKind::Tool => Some(BreakpointKind::Tool),
            WorkKind::Model => Some(BreakpointKind::Llm),
            _ => None,
        };
        let subject = Subject { place: kind.map(|kind| named_place(kind, &work.name)), ..Subject::at(work.start) };
        Ok(Item { is_open: (!work.inside.is_empty()).then_some(!is_folded), ..item.about(subject) })
    }

    fn fold(&mut self, context: Context<'_>, row: usize, is_open: bool) -> Result<()> {
        _ = if is_open { self.folded.remove(&self.shown[row]) } else { self.folded.insert(self.shown[row]) };
        self.list(&context.session.outline());
        Ok(())
    }

    fn parent(&self, context: Context<'_>, row: usize) -> Result<Option<usize>> {
        Ok(context.session.outline().all[self.shown[row]].parent.and_then(|parent| self.row_of(parent)))
    }
}
