//! What must hold of every program: back undoes forward, and seeking equals stepping.

use adb_trace::{SpanId, SpanKind, StepKind};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::program::{program, record};
use crate::script::{Script, check_both_ways, seeded};

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn step_visits_every_line_and_back_undoes_forward(program in program()) {
        let (mut replay, truth, _) = record(&program);
        check_both_ways(&mut replay, "step", truth.iter().map(|it| it.position).collect());
    }

    #[test]
    fn seeking_equals_stepping(program in program()) {
        let (mut replay, truth, _) = record(&program);
        for (index, line) in truth.iter().enumerate().rev() {
            replay.go("start");
            prop_assert_eq!(replay.go(&format!("step {}", index + 1)), line.position);
            let stepped = replay.print("n");
            replay.go("end");
            replay.go(&format!("goto {}", line.position));
            prop_assert_eq!(&stepped.repr, &line.n.to_string());
            prop_assert_eq!(replay.print("n"), stepped);
        }
    }

    #[test]
    fn next_stays_in_its_frame_and_reverse_finish_finds_the_call(program in program()) {
        let (mut replay, truth, _) = record(&program);
        for (index, line) in truth.iter().enumerate() {
            replay.go(&format!("goto {}", line.position));
            if let Some(next) = truth[index + 1..].iter().find(|other| other.frame == line.frame) {
                prop_assert_eq!(replay.go("next"), next.position);
                prop_assert_eq!(replay.go("reverse-next"), line.position);
            }
            prop_assert_eq!(replay.go("reverse-finish"), line.called_at);
        }
    }

    /// Each number in `turns` gives one task its next line.
    #[test]
    fn stepping_never_enters_a_sibling_in_mid_flight(turns in vec(0..3_usize, 1..20)) {
        let mut script = Script::new();
        let run = script.begin(SpanKind::Run, SpanId::PROCESS, None);
        let tasks = [(); 3].map(|()| (script.begin(SpanKind::Task, run.0, None), script.frame(None)));
        let mut lines = [const { Vec::new() }; 3];
        for turn in turns {
            let ((span, _), frame) = tasks[turn];
            lines[turn].push(script.step(StepKind::Line, span, frame, 1));
        }
        tasks.into_iter().for_each(|(task, _)| script.end(task));
        let (after, frame) = (script.begin(SpanKind::Task, run.0, None), script.frame(None));
        let join = script.step(StepKind::Line, after.0, frame, 2);
        let mut replay = script.replay();
        for own in lines.iter().filter(|own| !own.is_empty()) {
            for command in ["step", "next"] {
                replay.go(&format!("goto {}", own[0]));
                prop_assert_eq!(replay.stops(command), [&own[1..], &[join]].concat());
            }
        }
    }
}
