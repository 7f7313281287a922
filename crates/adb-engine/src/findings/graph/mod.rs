//! The rules about state and routes.

mod case;
mod crash;
mod dropped_key;
mod duplicated_items;
mod endless_loop;
mod faults;
mod goto_and_edge;
mod invalid_state;
mod join_ran_twice;
mod mutations;
mod overlap;
mod reading;
mod state_mutated;
mod uncaught;
mod write_conflict;
mod writes;

use super::Rule;

pub const RULES: &[Rule] = &[
    dropped_key::RULE,
    write_conflict::RULE,
    state_mutated::RULE,
    duplicated_items::RULE,
    endless_loop::RULE,
    invalid_state::RULE,
    crash::RULE,
    goto_and_edge::RULE,
    join_ran_twice::RULE,
];
