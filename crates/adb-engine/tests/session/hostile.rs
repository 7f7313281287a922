//! No trace and no command may cause a panic or a hang.

use adb_engine::{Error, Reply};
use adb_trace::*;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::script::{Script, seeded};

const SPANS: [SpanKind; 6] = {
    use SpanKind::*;
    [Thread, Run, Task, Chain, Model, Tool]
};

const EVENTS: [EventKind; 7] = {
    use EventKind::*;
    [Checkpoint, NodeReturn, StoreSnapshot, StoreWrite, Log, Mark, ToolError]
};

const FIELDS: [&str; 9] = ["state", "output", "error", "items", "namespace", "key", "value", "msg", "args"];

/// Writes whatever four small numbers suggest: callers in a ring, undefined ids, ends before starts.
fn scribble(script: &mut Script, [what, a, b, c]: [u8; 4]) {
    let (object, span) = (ObjectId(a.into()), SpanId(b.into()));
    let site = Some(CallSite { frame: ObjectId(c.into()), line: a.into() });
    match what {
        0 => _ = script.frame(site),
        1 => {
            let kind = SPANS[usize::from(a) % SPANS.len()];
            let (id, begun) = script.begin(kind, SpanId::PROCESS, site);
            let (parent, end) = (Some(SpanId(span.0 % id.0)), Some(Position::MAX >> (c * 9)));
            script.log.update_span(id, Span { parent, end, ..begun });
        }
        2 => {
            let fields = FIELDS.iter().map(|&name| (name.into(), Value::Object(object)));
            let fields = fields.chain([("store".into(), Value::Int(0))]).collect();
            script.log.event(EVENTS[usize::from(c) % EVENTS.len()], "it".into(), span, None, fields);
        }
        3 => script.log.flush(),
        _ => _ = script.step(StepKind::from_repr(c * (what % 2)).unwrap(), span, object, c.into()),
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn nonsense_in_a_trace_gets_errors(records in vec([0..8_u8, 0..8, 0..4, 0..8], 1..30)) {
        let mut script = Script::new();
        records.into_iter().for_each(|record| scribble(&mut script, record));
        let mut replay = script.replay();
        let Reply::Help { commands, names } = replay.run("help") else { panic!("no help") };
        let lines = commands.iter().map(|command| command.name.to_owned());
        let lines: Vec<_> = lines.chain(names.iter().map(|it| format!("print {}", it.name))).collect();
        for kind in ["node it error", "tool", "llm", "state", "transition", "exception", "main.py:1 if n"] {
            if let Ok(Reply::Breakpoint(row)) = replay.session.execute(&format!("break {kind}")) {
                let _ = replay.session.execute(&format!("hits {}", row.id));
            }
        }
        let _ = replay.session.execute("continue 9");
        let _ = replay.session.execute("watch $error");
        for position in 0..=replay.session.info().end {
            for line in &lines {
                let _ = replay.session.execute(&format!("goto {position}"));
                let _ = replay.session.execute(line);
            }
        }
        prop_assert_eq!(replay.go("start"), 0);
    }

    #[test]
    fn nonsense_in_a_command_gets_errors_and_completions(
        name in proptest::sample::select(&["", "b ", "l ", "p ", "goto ", "f ", "task ", "del ", "s ", "b node ", "until ", "edit ", "hits ", "/"][..]),
        words in vec(proptest::sample::select(
            &["0", "1", "4294967295", "99999999999999999999", "-", ":", ",", ".", " ", " if ", " hit ", " log ", "'", "{", "é", "$", "main.py"][..]
        ), 0..6),
    ) {
        let mut script = Script::new();
        let frame = script.frame(None);
        script.step(StepKind::Line, SpanId::PROCESS, frame, 1);
        let mut replay = script.replay();
        let line = name.to_owned() + &words.concat();
        prop_assert!(line.is_char_boundary(replay.session.complete(&line).start));
        prop_assert!(!matches!(replay.session.execute(&line), Err(Error::Trace(_))));
    }
}

#[test]
fn nothing_is_offered_after_a_stray_slash() {
    let mut script = Script::new();
    let frame = script.frame(None);
    script.step(StepKind::Line, SpanId::PROCESS, frame, 1);
    let replay = script.replay();
    for line in ["/ é", "//é", "/ help "] {
        assert!(replay.session.complete(line).candidates.is_empty(), "{line}");
    }
}

#[test]
fn callers_in_a_ring_make_a_finite_stack() {
    let mut script = Script::new();
    let next = ObjectId(script.globals.0 + 2);
    let first = script.frame(Some(CallSite { frame: next, line: 1 }));
    assert_eq!(script.frame(Some(CallSite { frame: first, line: 1 })), next);
    script.step(StepKind::Line, SpanId::PROCESS, first, 1);
    let mut replay = script.replay();
    replay.go("step");
    let Reply::Stack { stack, .. } = replay.run("where") else { panic!("no stack") };
    assert_eq!(stack.len(), 2);
    assert_eq!(replay.go("finish"), 2);
}
