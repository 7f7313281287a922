//! `node` and `task`.

use adb_engine::{Choice, LangSmithRun, NodeReport, TaskDetails, Tokens, Which};

use super::page::*;
use super::units::count;
use super::values::{failure, mark};
use super::work::{DETAILS, flowing, heading, label, values};

/// How many writes are listed. A fan-out has one for each `Send`.
const WRITES: usize = 20;

pub fn show(page: &mut Page, report: &NodeReport) {
    let Which { number, of, choice } = report.which;
    let which = match of {
        1 if report.cached == 0 => "Its only turn".into(),
        _ => format!("Its turn {number} of {of}"),
    };
    let hint = report.task.row.number.filter(|_| choice != Choice::Current);
    let hint = hint.map(|number| format!("; `task {number}` goes there")).unwrap_or_default();
    task(page, &report.task);
    page.put(FAINT, format!("{which}{}{hint}.", reason(choice))).end();
    if report.cached > 0 {
        let turns = count(report.cached, "more turn");
        page.wrap(FAINT, &format!("In {turns} it did not run, as its writes came from the cache."));
    }
}

/// The end of a sentence about which of several tasks or calls is shown.
pub fn reason(choice: Choice) -> &'static str {
    match choice {
        Choice::Numbered => "",
        Choice::Current => ", running here",
        Choice::InTask => ", in the current task",
        Choice::Before => ", the latest before here",
        Choice::After => ", still to come",
    }
}

pub fn task(page: &mut Page, task: &TaskDetails) {
    let (row, work) = (&task.row, &task.row.work);
    heading(page, "node", work, &row.step.map(|step| format!(" in step {step}")).unwrap_or_default());
    values(page, [("triggers", &task.triggers), ("input", &task.input), ("returned", &row.output)]);
    for (index, write) in task.written.iter().take(WRITES).enumerate() {
        label(page, if index == 0 { "writes" } else { "" });
        // A trigger's value says nothing.
        if write.channel.starts_with("branch:to:") {
            page.put(FAINT, &write.channel).put(WARNING, mark(write.value.certainty)).end();
        } else {
            flowing(page.put(NAME, &write.channel).put(FAINT, " = "), &write.value);
        }
    }
    match task.written.len() {
        0 if work.status == "done" => _ = label(page, "writes").put(FAINT, "nothing").end(),
        ..=WRITES => {}
        all => _ = label(page, "").put(FAINT, count(all - WRITES, "more write")).end(),
    }
    values(page, [("paused at", &task.interrupts)]);
    if task.tokens.calls > 0 {
        label(page, "tokens").put(PLAIN, tokens(task.tokens)).end();
    }
    task.langsmith.iter().for_each(|run| langsmith(label(page, "LangSmith"), run));
    task.retries.iter().for_each(|error| failure(label(page, "retried"), error, DETAILS + 2));
    work.error.iter().for_each(|error| failure(label(page, "raised"), error, DETAILS + 2));
}

fn tokens(Tokens { calls, reported, input, output }: Tokens) -> String {
    let all = count(calls, "model call");
    match reported {
        0 => format!("not reported by its {all}"),
        _ if reported == calls => format!("{input} in, {output} out, in {all}"),
        _ => format!("{input} in, {output} out, in {reported} of {all}; the rest reported none"),
    }
}

fn langsmith(page: &mut Page, run: &LangSmithRun) {
    if let Some(url) = &run.url {
        page.put(PLAIN, url).end();
    } else {
        let project = run.project.as_ref().map(|project| format!(" in the project `{project}`"));
        let host = run.host.as_ref().map(|host| format!(" at {host}"));
        page.flow(PLAIN, &format!("run {}{}{}", run.run_id, project.unwrap_or_default(), host.unwrap_or_default()));
        label(page.end(), "").put(FAINT, "For its link: langsmith.Client().read_run(ID).url").end();
    }
    if run.sampled {
        label(page, "").put(WARNING, "Only a sample of the runs was sent, so this one may be missing.").end();
    }
}
