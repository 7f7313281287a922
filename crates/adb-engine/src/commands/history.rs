//! `last` and `history`.
