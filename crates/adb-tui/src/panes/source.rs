//! Source: the code at the cursor, or the input and output of what has none.

use adb_engine::browse::{SourceView, TreeKind};
use adb_engine::{BreakpointKind, Location, Result, Tense, Trigger, WordClass};
use adb_text::units::cut;
use adb_text::{BAD, FAINT, GOOD, GRAPH, NAME, PLAIN, Page, STRONG, WARNING};
use anstyle::{AnsiColor, Style};

use super::values::Values;
use super::{Content, Context, Item, Listing, Subject, Whole, signs};

/// How many characters of a value stand beside a line, if another follows it.
const SHARE: usize = 24;

pub struct Source {
    code: Option<SourceView>,
    work: Values,
}

impl Default for Source {
    fn default() -> Self {
        Self { code: None, work: Values::new(TreeKind::Work) }
    }
}

impl Content for Source {
    fn load(&mut self, context: Context<'_>, selected: usize) -> Result<Listing> {
        let (session, had_code) = (context.session, self.code.take().is_some());
        let here = session.source()?;
        self.code = match &context.board.listed {
            Some((path, line)) if here.as_ref().is_none_or(|here| here.file.path != *path) => {
                Some(session.source_named(path, *line)?)
            }
            _ => here,
        };
        let Some(code) = &self.code else {
            let listing = self.work.load(context, if had_code { 0 } else { selected })?;
            return Ok(Listing { current: listing.kept.or(Some(0)), ..without_code(context, listing)? });
        };
        let line = context.board.listed.as_ref().map_or(code.line, |(_, line)| *line);
        let function = code.function.as_ref().map(|function| format!(" · {function}")).unwrap_or_default();
        let doubt = if code.file.modified { "≈ edited while it ran" } else { "" };
        Ok(Listing {
            current: Some((line as usize).saturating_sub(1)),
            title: format!("{}{function}", code.file.short_name),
            doubt,
            margin: 3,
            ..Listing::of(
                code.file.count(),
                "The trace has no text for this file, which was empty, could not be read or was dropped by its sender.",
            )
        })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let Some(code) = &self.code else { return self.work.item(context, index) };
        let (line, file, mut page) = (index as u32 + 1, &code.file, context.page());
        let is_on_it = |it: &Trigger| it.location.line == Some(line) && it.location.file.as_ref() == Some(&file.path);
        let breakpoint = context.session.triggers().filter(|(_, it, _)| is_on_it(it)).map(|(.., is_on)| is_on).max();
        let is_current = code.is_current && line == code.line;
        page.put(
            BAD,
            breakpoint.map_or(" ", |is_enabled| if is_enabled { signs::BREAKPOINT } else { signs::DISABLED }),
        );
        page.put(
            STRONG,
            if is_current {
                signs::HERE
            } else if line == code.line && code.function.is_some() {
                "▻"
            } else {
                " "
            },
        );
        page.put(FAINT, format!("{line:>0$} ", file.count().to_string().len()));
        let gutter = page.column();
        match code.is_skipped(line) {
            true => _ = page.put(FAINT, file.text(line)),
            false => highlight(&mut page, code, line),
        }
        inline_values(&mut page, code, line);

        let location =
            Location { file: Some(file.path.clone()), line: Some(file.stopping_line(line)), ..Location::default() };
        let place = Some(Trigger { kind: BreakpointKind::Line, name: None, when: None, location });
        let expression = code.values(line).first().map(|(name, _)| name.clone());
        let item = Item::cut(page).about(Subject { place, expression, ..Subject::default() });
        Ok(Item { gutter, is_current, ..item })
    }

    fn fold(&mut self, context: Context<'_>, index: usize, is_open: bool) -> Result<()> {
        self.work.fold(context, index, is_open)
    }

    fn parent(&self, context: Context<'_>, index: usize) -> Result<Option<usize>> {
        if self.code.is_some() { Ok(None) } else { self.work.parent(context, index) }
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        let Some(SourceView { file, .. }) = &self.code else { return self.work.whole(context, index) };
        let (title, text) = (format!("{}:{}", file.short_name, index + 1), file.text(index as u32 + 1).into());
        Ok(Some(Whole { title, text, certainty: None.into() }))
    }
}

fn without_code(Context { session, board, .. }: Context<'_>, listing: Listing) -> Result<Listing> {
    let name = session.work_at(session.position())?.map(|index| session.outline().all[index].name.clone());
    let (title, absence) = match (name, board.info.line_steps) {
        (Some(name), 1..) if session.tense(session.position()) == Some(Tense::Present) => {
            (format!("{name} · no user code yet"), "None of its code has run.")
        }
        (Some(name), 1..) => (format!("{name} · no user code"), "There is no user code here."),
        (name, _) if !board.info.lines => {
            (name.unwrap_or_default(), "This trace has the graph's events, and no lines of code.")
        }
        (name, _) => (name.unwrap_or_default(), "No line of user code ran. `adb record --include` records other code."),
    };
    Ok(Listing { title, absence: absence.into(), ..listing })
}

pub fn highlight(page: &mut Page, SourceView { file, .. }: &SourceView, line: u32) {
    let (text, mut written) = (file.text(line), 0);
    for (bytes, class) in file.words(line) {
        if let Some((gap, word)) = text.get(written..bytes.start).zip(text.get(bytes.clone())) {
            page.put(PLAIN, gap).put(style(*class), word);
            written = bytes.end;
        }
    }
    page.put(PLAIN, &text[written..]);
}

fn style(class: WordClass) -> Style {
    match class {
        WordClass::Keyword => GRAPH,
        WordClass::Text => GOOD,
        WordClass::Constant => NAME,
        WordClass::Comment => FAINT.italic(),
        WordClass::Definition => AnsiColor::Blue.on_default().bold(),
        WordClass::Variable => PLAIN,
    }
}

/// A doubt comes before its value, where the edge cannot cut it off.
fn inline_values(page: &mut Page, code: &SourceView, line: u32) {
    let values = code.values(line);
    for (index, (name, value)) in values.iter().enumerate() {
        let (style, sign) = if value.certainty.certain { (NAME.italic(), "=") } else { (WARNING.italic(), "≈") };
        page.put(FAINT, if index == 0 { "  ‹ " } else { ", " }).put(style, format!("{name} {sign} "));
        let is_last = index + 1 == values.len();
        page.put(style, if is_last { value.repr.clone() } else { cut(&value.repr, SHARE) });
    }
}
