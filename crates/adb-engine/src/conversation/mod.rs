//! Reading messages and tool calls.
