//! Run: the tree of runs, steps, nodes and calls.

use std::collections::{BTreeMap, BTreeSet};

use adb_engine::browse::{Outline, Standing, Work, WorkKind};
use adb_engine::{BreakpointKind, Result, Severity};
use adb_text::units::{count, duration};
use adb_text::{FAINT, GRAPH, NAME, PLAIN};
use adb_trace::Position;

use super::{Content, Context, Item, Listing, Subject, named_place, signs};

/// From this width on there is room for more words and deeper indents.
const ROOMY: usize = 40;

#[derive(Default)]
pub struct Run {
    /// The start and the depth of each, which stay the same while a trace grows.
    folded: BTreeSet<(Position, usize)>,
    /// Each of these is an index of the outline.
    shown: Vec<usize>,
    current: Option<usize>,
    findings: BTreeMap<usize, Severity>,
    /// How many findings those were made from.
    marked: usize,
}

impl Run {
    fn list(&mut self, outline: &Outline) {
        let next = |&index: &usize| {
            outline
                .all
                .get(index)
                .map(|work| if self.folded.contains(&identity(work)) { work.inside.end } else { index + 1 })
        };
        self.shown = std::iter::successors(Some(0), next).take_while(|&index| index < outline.all.len()).collect();
    }

    /// The row of some work, or of the fold that hides it.
    fn row_of(&self, index: usize) -> Option<usize> {
        self.shown.partition_point(|&shown| shown <= index).checked_sub(1)
    }
}

fn identity(work: &Work) -> (Position, usize) {
    (work.start, work.depth)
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
        let absence = match session.is_growing() {
            true => "No graph has run yet.",
            false => "No graph ran in this trace, and no model or tool was called.",
        };
        Ok(Listing { current, margin: 2, ..Listing::of(self.shown.len(), absence) })
    }

    fn item(&self, context: Context<'_>, row: usize) -> Result<Item> {
        let (session, index, mut page) = (context.session, self.shown[row], context.page());
        let outline = session.outline();
        let work = &outline.all[index];
        let is_folded = self.folded.contains(&identity(work));
        let (standing, is_current) = (work.standing(session.position()), self.current == Some(index));
        let (sign_style, sign) = signs::standing(standing);
        let style = match work.kind {
            _ if standing == Standing::Pending => FAINT,
            WorkKind::Run | WorkKind::Step | WorkKind::Task => PLAIN,
            WorkKind::Model => GRAPH,
            WorkKind::Tool | WorkKind::Retriever => NAME,
        };
        let is_roomy = context.width >= ROOMY;
        page.tab((work.depth << usize::from(is_roomy)).min(context.width / 4)).put(sign_style, sign).put(PLAIN, " ");
        page.put(
            FAINT,
            match (work.kind, work.step) {
                (WorkKind::Step, Some(step)) => format!("step {step}"),
                (_, Some(step)) => format!("{}{step} › ", if is_roomy { "step " } else { "" }),
                (WorkKind::Task, _) => String::new(),
                (kind, _) => format!("{} ", <&str>::from(kind)),
            },
        );
        page.put(if is_current { style.bold().underline() } else { style }, &work.name);
        if is_folded {
            page.put(FAINT, format!(" ▸ {}", count(work.inside.len(), "row")));
        }
        let covered = index..if is_folded { work.inside.end } else { index + 1 };
        let finding = self.findings.range(covered).map(|(_, &level)| level).min();
        let tokens = signs::tokens(session.tokens_so_far(index..work.inside.end)?);
        let took = work.duration_micros.filter(|_| !matches!(standing, Standing::Pending | Standing::Running));
        // In a narrow pane a name matters more than its figures.
        let mut room = context.width.saturating_sub(if is_roomy { 20 } else { page.column() + 2 });
        let figures = [took.map(|micros| format!(" {:>6}", duration(micros))), tokens.map(|it| format!(" {it} tok"))];
        let fitting = figures
            .into_iter()
            .flatten()
            .take_while(|it| room.checked_sub(it.len()).inspect(|left| room = *left).is_some());
        let figures = Vec::from_iter(fitting);
        let item = Item::cut(page).with_aside(|page| {
            finding.map(signs::severity).into_iter().for_each(|(style, sign)| _ = page.put(style, sign));
            figures.iter().rev().for_each(|figure| _ = page.put(FAINT, figure));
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

    fn forget(&mut self) {
        (self.shown, self.findings, self.marked) = Default::default();
    }

    fn fold(&mut self, context: Context<'_>, row: usize, is_open: bool) -> Result<()> {
        let work = identity(&context.session.outline().all[self.shown[row]]);
        _ = if is_open { self.folded.remove(&work) } else { self.folded.insert(work) };
        self.list(&context.session.outline());
        Ok(())
    }

    fn parent(&self, context: Context<'_>, row: usize) -> Result<Option<usize>> {
        Ok(context.session.outline().all[self.shown[row]].parent.and_then(|parent| self.row_of(parent)))
    }
}
