//! Searching the text of a trace.
