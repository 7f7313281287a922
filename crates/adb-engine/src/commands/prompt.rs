//! `prompt` and `prompts`.

use std::time::{Duration, Instant};

use adb_expr::{Datum, Heap};
use adb_trace::{EventKind, Position, SpanId, SpanKind};
use rustc_hash::FxHashMap;
use similar::{ChangeTag, TextDiff};

use super::node::{inside, nearest};
use super::tasks::{Lineage, lineage, named, work};
use crate::changes::is_identical;
use crate::conversation::{Alignment, Envelope, ModelCall, Turn, Wording};
use crate::scope::field;
use crate::shown::{part, text_of};
use crate::*;

/// After this long, lines that both texts have may be listed as removed and added again.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn prompt(session: &mut Session, text: &str) -> Result<Reply> {
    let (diff, numbers): (Vec<_>, Vec<_>) = text.split_whitespace().partition(|&word| word == "diff");
    let turns = session.timeline.turns()?;
    let calls: Vec<_> = turns.iter().map(|turn| turn.call).collect();
    let (span, choice) = match (&numbers[..], at_the_cursor(session, &calls)?) {
        (_, None) => return Err(Error::NotFound("no model was called in this trace; `tasks` lists what ran".into())),
        ([], Some(chosen)) => chosen,
        _ => (*super::numbered(&calls, &numbers.join(" "), "prompts")?, Choice::Numbered),
    };
    let (timeline, number) = (&session.timeline, number(&turns, span));
    let lineage = if choice == Choice::Numbered { Lineage::from_iter([span]) } else { lineage(session) };
    let task = timeline.strands.task(span).map(|task| timeline.trace.span(task)).transpose()?;
    let call = PromptCall {
        which: Which { number, of: calls.len(), choice },
        work: work(session, span, &lineage)?,
        node: task.map(|task| task.name.clone()),
        path: task.and_then(|task| task.path.clone()),
    };
    let exchange = diff.is_empty().then(|| exchange(session, span)).transpose()?.map(Box::new);
    let previous = turns[number - 1].previous;
    let changes = previous.map(|previous| changes(session, &turns, previous, span)).transpose()?;
    let stop = (choice == Choice::Numbered).then(|| session.enter(span, Reason::Goto)).transpose()?.map(Box::new);
    Ok(Reply::Prompt(Prompt::One { call: call.into(), exchange, changes, stop }.into()))
}

pub fn prompts(session: &mut Session, node: &str) -> Result<Reply> {
    let (turns, lineage, mut prompts) = (session.timeline.turns()?, lineage(session), Vec::new());
    // A name that no task has gets the nearest ones.
    named(session, SpanKind::Task, node)?;
    for &turn in &turns {
        if node.is_empty() || session.timeline.node(turn.call)?.as_deref() == Some(node) {
            prompts.push(row(session, &turns, turn, &lineage)?);
        }
    }
    Ok(Reply::Prompt(Prompt::All { prompts }.into()))
}

fn number(turns: &[Turn], call: SpanId) -> usize {
    turns.partition_point(|turn| turn.call <= call)
}

fn read(session: &Session, span: SpanId) -> Result<ModelCall> {
    let missing = || Error::NotFound("the start of a model call was not recorded; `info` lists the gaps".into());
    session.timeline.model_call(span)?.ok_or_else(missing)
}

/// The call that the cursor is in, or the current task's own, or that of one of its subgraphs, or the nearest.
fn at_the_cursor(session: &Session, calls: &[SpanId]) -> Result<Option<(SpanId, Choice)>> {
    let timeline = &session.timeline;
    let anywhere = nearest(session, calls)?.map(|(call, which)| (call, which.choice));
    let task = timeline.strands.task(session.cursor.entry.span());
    let Some(task) = task.filter(|_| !matches!(anywhere, Some((_, Choice::Current)))) else { return Ok(anywhere) };
    let within = inside(timeline, task, SpanKind::Model);
    let own: Vec<_> = within.iter().copied().filter(|&call| timeline.strands.task(call) == Some(task)).collect();
    let found = nearest(session, if own.is_empty() { &within } else { &own })?;
    Ok(found.map(|(call, _)| (call, Choice::InTask)).or(anywhere))
}

fn row(session: &Session, turns: &[Turn], turn: Turn, lineage: &Lineage) -> Result<PromptRow> {
    let (timeline, heap, call) = (&session.timeline, &session.heap(), read(session, turn.call)?);
    timeline.check_interrupt()?;
    let (messages, mut tokens) = (call.prompt(heap)?, Tokens::default());
    call.count(heap, &mut tokens)?;
    let (mut added, mut dropped, mut changed) = (0, 0, 0);
    if let Some(previous) = turn.previous {
        let earlier = read(session, previous)?.prompt(heap)?;
        let alignment = Alignment::of(timeline, heap, &earlier, &messages)?;
        (added, dropped) = (messages.len() - alignment.pairs().count(), alignment.dropped.len());
        for (old, new) in alignment.pairs().map(|(old, new)| (&earlier[old], &messages[new])) {
            if !is_identical(old, new) {
                let wording = |message| whole_message(session, heap, message).map(Wording::from);
                changed += usize::from(wording(old)? != wording(new)?);
            }
        }
    }
    Ok(PromptRow {
        number: number(turns, turn.call),
        work: work(session, turn.call, lineage)?,
        node: timeline.node(turn.call)?,
        depth: timeline.strands.task(turn.call).map_or(0, |task| timeline.strands.depth(task)),
        messages: messages.len(),
        previous: turn.previous.map(|previous| number(turns, previous)),
        added,
        dropped,
        changed,
        tokens,
        output: session.output(turn.call)?,
        certainty: heap.doubt().into(),
    })
}

fn exchange(session: &Session, span: SpanId) -> Result<Exchange> {
    let (heap, call) = (&session.heap(), read(session, span)?);
    let show_all = |messages: Vec<Datum>| -> Result<Vec<_>> {
        messages.iter().map(|message| whole_message(session, &session.heap(), message)).collect()
    };
    let replies = show_all(call.replies(heap)?)?;
    Ok(Exchange {
        parameters: model_parameters(session, heap, &call)?,
        tools: bound_tools(session, heap, &call)?,
        messages: show_all(call.prompt(heap)?)?,
        streamed: if replies.is_empty() { streamed(session, span, session.timeline.trace.end())? } else { None },
        replies,
        finish_reason: call.finish_reason(heap)?,
        usage: call.usage(heap)?.map(|usage| whole(session, &usage)).transpose()?,
        certainty: heap.doubt().into(),
    })
}

pub fn whole_message(session: &Session, heap: &Heap<'_>, message: &Datum) -> Result<Message> {
    session.timeline.check_interrupt()?;
    let message = Envelope::read(heap, message)?.show_whole(heap)?;
    session.timeline.trace.spend(message.text.len())?;
    Ok(message)
}

fn whole(session: &Session, value: &Datum) -> Result<Shown> {
    session.timeline.check_interrupt()?;
    let heap = session.heap();
    let repr = heap.repr(value)?;
    session.timeline.trace.spend(repr.len())?;
    Ok(Shown { repr, certainty: heap.doubt().into() })
}

pub fn model_parameters(session: &Session, heap: &Heap<'_>, call: &ModelCall) -> Result<Vec<Setting>> {
    let given = field(heap, &call.start, "parameters", 0)?.map(|given| heap.entries(&given)).transpose()?;
    let mut entries = given.flatten().unwrap_or_default();
    entries.extend(field(heap, &call.start, "structured_output", 0)?.map(|it| (Datum::str("structured_output"), it)));
    entries.iter().map(|(name, value)| Ok(Setting { name: heap.str(name)?, value: whole(session, value)? })).collect()
}

pub fn bound_tools(session: &Session, heap: &Heap<'_>, call: &ModelCall) -> Result<Vec<Setting>> {
    let Some(bound) = field(heap, &call.start, "tools", 0)? else { return Ok(Vec::new()) };
    let tools = heap.items(&bound)?.unwrap_or_else(|| vec![bound]).into_iter().map(|tool| {
        // OpenAI's form has the name one level down, and a provider's own tool may have only a type.
        let inner = part(heap, &tool, "function")?.unwrap_or_else(|| tool.clone());
        let name = text_of(heap, &inner, "name")?.or(text_of(heap, &tool, "type")?);
        Ok(Setting { name: name.map_or_else(|| heap.type_name(&tool), Ok)?, value: whole(session, &tool)? })
    });
    tools.collect()
}

/// What a call has streamed by a position.
pub fn streamed(session: &Session, call: SpanId, last: Position) -> Result<Option<Shown>> {
    let heap = session.heap();
    let text = streamed_text(session, &heap, call, last)?;
    let repr = heap.repr(&Datum::str(&text))?;
    Ok((!text.is_empty()).then(|| Shown { repr, certainty: heap.doubt().into() }))
}

pub fn streamed_text(session: &Session, heap: &Heap<'_>, call: SpanId, last: Position) -> Result<String> {
    let (timeline, mut text) = (&session.timeline, String::new());
    let extent = timeline.strands.extent(call);
    for event in
        timeline.events(extent.start..extent.end.min(last.saturating_add(1)), |kind| kind == EventKind::LlmToken)
    {
        let event = event?;
        if let Some(token) = field(heap, &event, "token", 0)?.filter(|_| event.span == call) {
            // Some models stream lists of content blocks.
            let token = match heap.items(&token)? {
                Some(blocks) => {
                    blocks.iter().filter_map(|block| text_of(heap, block, "text").transpose()).collect::<Result<_>>()?
                }
                None => heap.str(&token)?,
            };
            timeline.trace.spend(token.len())?;
            text += &token;
        }
    }
    Ok(text)
}

fn changes(session: &Session, turns: &[Turn], previous: SpanId, span: SpanId) -> Result<PromptChanges> {
    let (heap, old_call, new_call) = (&session.heap(), read(session, previous)?, read(session, span)?);
    let (earlier, later) = (old_call.prompt(heap)?, new_call.prompt(heap)?);
    let alignment = Alignment::of(&session.timeline, heap, &earlier, &later)?;
    let show = |message| {
        let message = whole_message(session, &session.heap(), message)?;
        message.certainty.doubt.into_iter().for_each(|doubt| heap.note(doubt));
        Ok::<_, Error>(message)
    };
    let (deadline, mut messages, mut kept) = (Instant::now() + PATIENCE, Vec::new(), 0);
    let alone = |change, index, message| MessageChange { change, index, message, before: None, lines: Vec::new() };
    for &index in &alignment.dropped {
        messages.push(alone(Change::Removed, index, show(&earlier[index])?));
    }
    for (index, (origin, message)) in alignment.origins.iter().zip(&later).enumerate() {
        let message = show(message)?;
        match origin.map(|origin| show(&earlier[origin])).transpose()? {
            None => messages.push(alone(Change::Added, index, message)),
            Some(before) if Wording::from(before.clone()) == Wording::from(message.clone()) => kept += 1,
            Some(before) => {
                let lines = changed_lines(&before.text, &message.text, deadline);
                messages.push(MessageChange { before: Some(before), lines, ..alone(Change::Changed, index, message) });
            }
        }
    }
    Ok(PromptChanges {
        previous: number(turns, previous),
        kept,
        reordered: !alignment.pairs().is_sorted(),
        messages,
        parameters: compare(
            heap,
            model_parameters(session, heap, &old_call)?,
            model_parameters(session, heap, &new_call)?,
        ),
        tools: compare(heap, bound_tools(session, heap, &old_call)?, bound_tools(session, heap, &new_call)?),
        certainty: heap.doubt().into(),
    })
}

fn changed_lines(before: &str, after: &str, deadline: Instant) -> Vec<(Change, String)> {
    let [before, after] = [before, after].map(|text| Vec::from_iter(text.split('\n')));
    let diff = TextDiff::configure().deadline(deadline).diff_slices(&before, &after);
    let lines = diff.iter_all_changes().filter_map(|line| match line.tag() {
        ChangeTag::Equal => None,
        ChangeTag::Delete => Some((Change::Removed, line.value().to_owned())),
        ChangeTag::Insert => Some((Change::Added, line.value().to_owned())),
    });
    lines.collect()
}

fn compare(heap: &Heap<'_>, before: Vec<Setting>, after: Vec<Setting>) -> Vec<SettingChange> {
    let (mut changes, mut indexes) = (Vec::<SettingChange>::new(), FxHashMap::default());
    let sides = before.into_iter().map(|it| (it, false)).chain(after.into_iter().map(|it| (it, true)));
    for (Setting { name, value }, is_later) in sides {
        value.certainty.doubt.into_iter().for_each(|doubt| heap.note(doubt));
        let index = *indexes.entry(name.clone()).or_insert_with(|| {
            changes.push(SettingChange { name, before: None, after: None });
            changes.len() - 1
        });
        let change = &mut changes[index];
        *(if is_later { &mut change.after } else { &mut change.before }) = Some(value);
    }
    changes.retain(|change| change.before.as_ref().map(|it| &it.repr) != change.after.as_ref().map(|it| &it.repr));
    changes
}
