//! Runs, tasks and tool calls.

use std::collections::BTreeMap;

use adb_engine::{Progress, RunDetails, RunRow, Shown, TaskRow, ToolRow, Work};
use anstyle::Style;

use super::none_if;
use super::page::*;
use super::units::{count, duration};
use super::values::{brief, failure, mark};

/// Deeper tasks are indented no further.
pub const DEEPEST_INDENT: usize = 8;

/// The column at which the details of a run or a task begin.
pub const DETAILS: usize = 12;

pub fn runs(page: &mut Page, runs: &[RunRow]) {
    /// A list of more runs than this has scrolled away, so it ends with a tally.
    const SCREENFUL: usize = 20;
    if runs.is_empty() {
        return none_if(page, true, "There are no runs to show.");
    }
    let cells = |run: &RunRow| {
        let work = &run.work;
        let (number, tasks) = (run.number.to_string(), run.tasks.to_string());
        [number, format!("@{}", work.position), work.name.clone(), thread(run).unwrap_or_default(), tasks, took(work)]
    };
    let columns =
        Columns::new(page, ["run", "at", "graph", "thread", "tasks", "took"], runs.iter().map(cells), "outcome");
    let mut tally = BTreeMap::<_, usize>::new();
    for run @ RunRow { work, .. } in runs {
        *tally.entry(work.status).or_default() += 1;
        columns.row(page, work, &cells(run)).put(status_style(work), work.status).put(PLAIN, " ");
        result(page, work, None);
    }
    if runs.len() > SCREENFUL {
        let tally: Vec<_> = tally.iter().map(|(status, runs)| format!("{runs} {status}")).collect();
        let hint = "`runs THREAD` and `runs OUTCOME` list fewer";
        page.put(FAINT, format!("{}: {}. {hint}.", count(runs.len(), "run"), tally.join(", "))).end();
    }
}

pub fn run(page: &mut Page, run: &RunDetails) {
    let (row, work) = (&run.row, &run.row.work);
    let thread = thread(row).map(|thread| format!(" on thread {thread}")).unwrap_or_default();
    heading(page, &format!("run {}", row.number), work, &thread);
    if let Some(first) = row.first_task {
        label(page, "tasks").put(PLAIN, format!("{}, beginning with task {first}", row.tasks)).end();
    }
    values(page, [("input", &run.input), ("output", &run.output), ("paused at", &run.interrupts)]);
    work.error.iter().for_each(|error| failure(label(page, "raised"), error, DETAILS + 2));
}

pub fn tasks(page: &mut Page, tasks: &[TaskRow]) {
    if tasks.is_empty() {
        return none_if(page, true, "No task ran in this trace.");
    }
    let cells = |task: &TaskRow| {
        let work = &task.work;
        [
            task.number.map(|number| number.to_string()).unwrap_or_default(),
            format!("@{}", work.position),
            task.step.map(|step| step.to_string()).unwrap_or_default(),
            "  ".repeat(task.depth.min(DEEPEST_INDENT)) + &work.name,
            took(work),
        ]
    };
    let columns = Columns::new(page, ["task", "at", "step", "node", "took"], tasks.iter().map(cells), "result");
    for task @ TaskRow { work, output, .. } in tasks {
        result(status(columns.row(page, work, &cells(task)), work), work, output.as_ref());
    }
}

pub fn tools(page: &mut Page, tools: &[ToolRow]) {
    none_if(page, tools.is_empty(), "No tool was called in this trace.");
    let indent = widest(tools.iter().map(|call| format!("> @{}  ", call.work.position)));
    for ToolRow { work, node, args, output } in tools {
        let style = progress(page, work);
        page.put(style, format!("@{}", work.position)).tab(indent).put(GRAPH, &work.name);
        let node = node.as_ref().map(|node| format!("  in {node}")).unwrap_or_default();
        status(page.put(FAINT, format!("{node}  {}  ", took(work))), work).end();
        for (label, value) in [("args     ", args), ("returned ", output)] {
            value.iter().for_each(|value| brief(page.tab(indent).put(FAINT, label), PLAIN, value));
        }
        if let Some(error) = &work.error {
            failure(page.tab(indent).put(FAINT, "raised   "), error, indent + 11);
        }
    }
}

/// The widths of a table's columns. After them comes one more, which takes the rest of the line.
pub struct Columns<const N: usize>([usize; N]);

impl<const N: usize> Columns<N> {
    /// Measures the rows, and writes the headings.
    pub fn new(page: &mut Page, headings: [&str; N], rows: impl Iterator<Item = [String; N]>, last: &str) -> Self {
        let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
        let columns = Self(std::array::from_fn(|index| widest(rows.iter().map(|row| &row[index]))));
        columns.put(page.tab(2), FAINT, &rows[0]).put(FAINT, last).end();
        columns
    }

    pub fn row<'a>(&self, page: &'a mut Page, work: &Work, cells: &[String; N]) -> &'a mut Page {
        let style = progress(page, work);
        self.put(page, style, cells)
    }

    fn put<'a>(&self, page: &'a mut Page, style: Style, cells: &[String; N]) -> &'a mut Page {
        for (cell, width) in cells.iter().zip(self.0) {
            let next = page.column() + width;
            page.put(style, cell).tab(next).put(PLAIN, "  ");
        }
        page
    }
}

/// Ends a row with what was raised, or else with what was returned.
pub fn result(page: &mut Page, work: &Work, output: Option<&Shown>) {
    match work.error.as_ref().map(|error| &error.exception).or(output) {
        Some(value) => brief(page, PLAIN, value),
        None => _ = page.end(),
    }
}

/// The first lines of the details: what it is, where, and how it ended.
pub fn heading(page: &mut Page, title: &str, work: &Work, place: &str) {
    let took = work.duration_micros.map(|micros| format!(" after {}", duration(micros)));
    let end = work.end.map(|end| format!(" to @{end}")).unwrap_or_default();
    label(page, title).put(GRAPH, &work.name).put(PLAIN, format!("{place}, from @{}{end}", work.position)).end();
    label(page, "status").put(status_style(work), work.status).put(PLAIN, took.unwrap_or_default()).end();
}

pub fn values<const N: usize>(page: &mut Page, values: [(&str, &Option<Shown>); N]) {
    for (name, value) in values {
        value.iter().for_each(|value| flowing(label(page, name), value));
    }
}

/// Ends the current line with a value, which goes on in the lines below if it is long.
pub fn flowing(page: &mut Page, value: &Shown) {
    page.flow(PLAIN, &value.repr).put(WARNING, mark(value.certainty)).end();
}

pub fn label<'a>(page: &'a mut Page, label: &str) -> &'a mut Page {
    page.tab(2).put(FAINT, label).put(PLAIN, " ").tab(DETAILS)
}

fn thread(run: &RunRow) -> Option<String> {
    Some(run.thread_id.clone()? + mark(run.certainty))
}

pub fn took(work: &Work) -> String {
    work.duration_micros.map(duration).unwrap_or_default()
}

/// Marks the work that the position is in, and returns the style for its row.
fn progress(page: &mut Page, work: &Work) -> Style {
    let (sign, style) = match work.progress {
        Progress::Current => ("> ", STRONG),
        Progress::Running => ("· ", PLAIN),
        Progress::Past => ("  ", PLAIN),
        Progress::Future => ("  ", FAINT),
    };
    page.put(STRONG, sign);
    style
}

/// Names any outcome but the usual one.
pub fn status<'a>(page: &'a mut Page, work: &Work) -> &'a mut Page {
    match work.status {
        "done" => page,
        status => page.put(status_style(work), status).put(PLAIN, " "),
    }
}

fn status_style(work: &Work) -> Style {
    match work.status {
        "done" => GOOD,
        "failed" => BAD,
        _ => WARNING,
    }
}
