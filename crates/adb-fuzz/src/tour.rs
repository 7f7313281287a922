//! Using a session as thoroughly as a person could. Commands come from `help`, so new ones join by themselves.

use std::path::Path;

use adb_engine::{Error, Fields, Reply, Result, Session, Sharing};
use adb_export::{html, otlp};
use adb_trace::{Redactor, is_hidden};

/// Ways to use a variable, for which `X` stands.
const SHAPES: [&str; 16] = [
    "X[0]",
    "X[-1:0:-1]",
    "X['a']",
    "len(X)",
    "not X",
    "X == X",
    "X < X",
    "1 in X",
    "{X: 1}",
    "[*X]",
    "X + X",
    "X - X",
    "X * 2",
    "X | X",
    "-X",
    "'%s' % (X,)",
];

/// How many variables one tour follows to their origins, which costs far more than showing them.
const FOLLOWED: usize = 4;

/// Runs a command, and shows its reply as text, in which nothing may be hidden.
pub fn run(session: &mut Session, command: &str) -> Result<Reply> {
    let reply = session.execute(command)?;
    assert!(!adb_text::plain_text(&reply).contains(is_hidden));
    Ok(reply)
}

/// Goes so many 255ths of the way through the trace.
pub fn go_to(session: &mut Session, place: u8) {
    let _ = run(session, &format!("goto {}", session.info().end * u64::from(place) / 255));
}

/// Runs every command at one place, and at the end uses every variable in one shape and follows a few.
pub fn everything(session: &mut Session, place: u8, shape: u8) {
    if shape.is_multiple_of(2) {
        session.shorten_values(80);
    }
    let Ok(Reply::Help { commands, names }) = session.execute("help") else { panic!("there is no help") };
    let bare = commands.iter().map(|command| command.name.to_owned());
    let printed = names.iter().map(|name| format!("print {}", name.name));
    let others = [format!("task {}", place % 8), format!("break {} if $node", place % 100), "state diff".into()];
    let others =
        others.into_iter().chain(["find a", "find 1", "prompt 2 diff", "why node", "why $state"].map(Into::into));
    for command in others.chain(bare).chain(printed) {
        go_to(session, place);
        let _ = run(session, &command);
    }
    session.complete("list ");
    session.events(&[], Fields::All).take_while(Result::is_ok).for_each(drop);

    go_to(session, u8::MAX);
    let variables = session.complete("print ").candidates;
    for name in variables.iter().cloned() {
        let attributes = session.complete(&format!("print {name}.")).candidates;
        let attribute = attributes.iter().cycle().nth(shape.into()).map(|attribute| format!("{name}.{attribute}"));
        let used = SHAPES[usize::from(shape / 2) % SHAPES.len()].replace('X', &name);
        for expression in [name, used].into_iter().chain(attribute) {
            let _ = run(session, &format!("print {expression}"));
        }
    }
    for name in variables.iter().cycle().skip(place.into()).take(FOLLOWED) {
        for command in ["history", "why", "last"] {
            go_to(session, u8::MAX);
            let _ = run(session, &format!("{command} {name}"));
        }
    }
}

/// Makes a copy that lacks what the bits of `cuts` choose, and reads what a report would.
pub fn share(session: &mut Session, copy: &Path, cuts: u8) {
    let [one_run, no_lines, no_source, no_messages] = [1, 2, 4, 8].map(|bit| cuts & bit != 0);
    let runs = Vec::from_iter(one_run.then_some(1));
    let sharing = Sharing { runs, no_lines, no_source, no_messages, ..Sharing::default() };
    if session.share(copy, sharing, Redactor::new(&[], &[]).unwrap()).is_ok() {
        let _ = Session::open(copy).and_then(|mut copy| copy.itineraries().and(copy.findings().map(drop)));
    }
}

/// Exports in one format. Each line of those for programs must be JSON with nothing hidden in it.
pub fn export(session: &mut Session, format: u8) {
    let (mut output, (file, command, host)) = (Vec::new(), Default::default());
    let outcome = match format % 4 {
        0 => adb_export::write_report(session, &mut output),
        1 => adb_export::write_events(session, &mut output),
        2 => html::Page::of_trace(session, html::SMALLEST_SIZE, &Default::default()).map(drop),
        _ => otlp::write(session, &otlp::Options { content: true, file, command, host }, &mut output),
    };
    for line in str::from_utf8(&output).unwrap().lines().filter(|_| outcome.is_ok()) {
        assert!(!line.contains(is_hidden));
        serde_json::from_str::<serde_json::Value>(line).unwrap();
    }
}

/// Some answers that between them read every part of a trace. Only the reader's own errors are errors here.
pub fn answers(session: &mut Session) -> Vec<Result<String>> {
    let end = session.info().end;
    let mut answer = |position: u64, command: &str| match session
        .execute(&format!("goto {position}"))
        .and_then(|_| session.execute(command))
    {
        Ok(reply) => Ok(serde_json::to_string(&reply).unwrap()),
        Err(error @ Error::Trace(_)) => Err(error),
        Err(error) => Ok(error.to_string()),
    };
    let along = (0..end).step_by(23).flat_map(|position| ["where", "locals"].map(|command| (position, command)));
    let at_the_end = ["globals", "list", "tasks", "tools", "output", "state", "store"].map(|command| (end, command));
    along.chain(at_the_end).map(|(position, command)| answer(position, command)).collect()
}
