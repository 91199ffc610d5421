//! Behaviour diffs: what changes when a member is given.
