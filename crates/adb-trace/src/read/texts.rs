//! The texts that the heap holds, for a search of the whole trace.
