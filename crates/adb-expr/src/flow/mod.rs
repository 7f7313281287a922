//! What a statement of the recorded source reads and writes.
