//! Tests of the probe commands.
