//! `findings`.
