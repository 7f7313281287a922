//! Each harness also has to get somewhere: one whose inputs are all refused at the door finds nothing.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

#[track_caller]
fn check(harness: fn(&[u8]) -> bool, inputs: impl Strategy<Value = Vec<u8>>, cases: usize) {
    let mut runner = TestRunner::deterministic();
    let got_through = (0..cases).filter(|_| harness(&inputs.new_tree(&mut runner).unwrap().current())).count();
    assert!((cases / 5..cases).contains(&got_through), "{got_through} of {cases} got through");
}

#[test]
fn a_sealed_trace_may_hold_any_nonsense() {
    check(adb_fuzz::sealed_trace, vec(any::<u8>(), 9..22), 80);
}

#[test]
fn a_damaged_file_gives_the_truth_or_an_error() {
    check(adb_fuzz::damaged_file, vec(any::<u8>(), 6..13), 120);
}

#[test]
fn a_command_may_be_any_nonsense() {
    let dictionary = include_str!("../../../../fuzz/commands.dict").lines();
    let words: Vec<_> = dictionary.filter_map(|line| line.strip_prefix('"')?.strip_suffix('"')).collect();
    let line = (select(&["", "print ", "print "][..]), vec(select(words), 1..4));
    let lines = vec(line.prop_map(|(start, words)| start.to_owned() + &words.concat()), 4);
    let input = (any::<u8>(), lines).prop_map(|(place, lines)| [vec![place], lines.join("\n").into()].concat());
    check(adb_fuzz::commands, input, 200);
}
