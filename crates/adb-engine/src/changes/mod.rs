//! When values changed.
