//! What must hold of every kind of breakpoint: it has the same hits however they are asked for.

use std::collections::BTreeSet;

use adb_engine::{Movement, Reply};
use adb_trace::{Position, SpanId, SpanKind, StepKind};
use proptest::prelude::*;

use crate::program::{Site, program, record};
use crate::script::{Replay, Script, check_both_ways, seeded};

/// Each breakpoint that has sites, bare and with a condition, with its hits.
fn queries(sites: &[Site]) -> Vec<(&str, String, Vec<&Site>)> {
    let all = BTreeSet::from_iter(sites.iter().map(|site| site.arguments.as_str()).filter(|it| !it.is_empty()));
    let queries = all.into_iter().flat_map(|arguments| {
        let own = Vec::from_iter(sites.iter().filter(|site| site.arguments == arguments));
        let n = own[0].n;
        let held = own.iter().copied().filter(|site| site.n == n).collect();
        [(arguments, String::new(), own), (arguments, format!("if n == {n}"), held)]
    });
    queries.collect()
}

fn positions(hits: &[&Site]) -> Vec<Position> {
    hits.iter().map(|hit| hit.position).collect()
}

/// Makes it the only breakpoint, and gives its id.
fn set(replay: &mut Replay, arguments: &str) -> i32 {
    replay.run("delete");
    let Reply::Breakpoint(row) = replay.run(&format!("break {arguments}")) else { panic!("no breakpoint") };
    row.id
}

fn texts(movement: Movement) -> Vec<String> {
    movement.logs.into_iter().map(|log| log.text).collect()
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn continue_until_and_hits_agree_from_either_side(program in program()) {
        let (mut replay, _, sites) = record(&program);
        for (arguments, condition, hits) in queries(&sites) {
            check_both_ways(&mut replay, &format!("until {arguments} {condition}"), positions(&hits));
            let id = set(&mut replay, &format!("{arguments} {condition}"));
            check_both_ways(&mut replay, "continue", positions(&hits));
            let Reply::Hits(listed) = replay.run(&format!("hits {id}")) else { panic!("no hits") };
            prop_assert_eq!(Vec::from_iter(listed.hits.iter().map(|hit| hit.stop.position)), positions(&hits));
            for (number, hit) in (1..).zip(&hits) {
                replay.run(&format!("edit {id} hit {number}"));
                check_both_ways(&mut replay, "continue", vec![hit.position]);
                replay.run(&format!("edit {id} hit {number}+"));
                check_both_ways(&mut replay, "continue", positions(&hits[number - 1..]));
            }
        }
    }

    #[test]
    fn a_message_comes_once_for_each_hit_that_is_passed_wherever_the_movement_stops(program in program()) {
        let (mut replay, truth, sites) = record(&program);
        for (arguments, condition, hits) in queries(&sites) {
            set(&mut replay, &format!("{arguments} log 'n={{n}}' {condition}"));
            replay.run(&format!("break main.py:{}", truth[0].line));
            let mut expected = Vec::from_iter(hits.iter().map(|hit| format!("n={}", hit.n)));
            replay.go("start");
            for command in ["continue", "reverse-continue"] {
                let mut logged = Vec::new();
                loop {
                    let movement = replay.movement(command);
                    let has_ended = movement.stop.kind.is_none();
                    logged.extend(texts(movement));
                    if has_ended {
                        break;
                    }
                }
                prop_assert_eq!(&logged, &expected);
                expected.reverse();
            }
        }
    }

    #[test]
    fn marks_stop_until_they_are_disabled(program in program()) {
        let (mut replay, _, sites) = record(&program);
        let marks = positions(&Vec::from_iter(sites.iter().filter(|site| site.arguments.is_empty())));
        for (command, expected) in [("start", marks.clone()), ("disable", Vec::new()), ("enable", marks)] {
            replay.run(command);
            check_both_ways(&mut replay, "continue", expected);
        }
    }
}

#[test]
fn messages_past_the_limit_of_a_reply_are_counted() {
    let mut script = Script::new();
    let frame = script.frame(None);
    for _ in 0..10 {
        script.step(StepKind::Line, SpanId::PROCESS, frame, 1);
    }
    let mut replay = script.replay();
    replay.run("break main.py:1 log \"{'x' * 2 ** 23}\"");
    let movement = replay.movement("continue");
    assert_eq!((movement.logs.len(), movement.logs_omitted), (4, 6));
    let Reply::Hits(hits) = replay.run("hits 1") else { panic!("no hits") };
    assert_eq!((hits.hits.len(), hits.omitted), (4, 6));
}

#[test]
fn every_part_of_a_breakpoint_is_completed() {
    let mut script = Script::new();
    let frame = script.frame(None);
    let run = script.begin(SpanKind::Run, SpanId::PROCESS, None);
    let (task, _) = script.begin(SpanKind::Task, run.0, None);
    script.step(StepKind::Line, task, frame, 1);
    script.mark(task, frame, 1);
    let exception = script.exception();
    script.raise(&exception, task, frame, 1);
    let mut replay = script.replay();
    replay.run("break main.py:1");
    replay.run("watch n");
    for (typed, expected) in [
        ("/unw", &["unwatch"][..]),
        ("/break tr", &["transition"]),
        ("break line m", &["main.py"]),
        ("break node ", &["it"]),
        ("break node it ", &["after", "before", "error", "hit", "if", "log"]),
        ("break exception L", &["LookupError"]),
        ("break transition h", &["hit"]),
        ("break tool if $ar", &["$args"]),
        ("break main.py:1 log 'at {n", &["n"]),
        ("until i", &["it"]),
        ("disable 1 ", &["-1", "1"]),
        ("edit 1 l", &["log"]),
        ("edit 1 if n", &["n"]),
        ("hits 1 n", &["n"]),
        ("unwatch ", &["1"]),
    ] {
        assert_eq!(replay.session.complete(typed).candidates, expected, "{typed}");
    }
}
