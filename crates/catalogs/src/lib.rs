//! Keyed, typed records, and the agents that fill their fields.
