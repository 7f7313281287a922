//! Expressions against a trace that is written by hand. `tests/test_expressions.py` holds the same
//! code against CPython itself.

mod calls;
mod literals;
mod recorded;
mod world;

use self::world::World;

/// Checks an expression that needs no recorded value.
#[track_caller]
fn check(input: &str, expected: &str) {
    thread_local!(static EMPTY: world::Opened = World::new().open());
    EMPTY.with(|world| world.check(input, expected));
}
