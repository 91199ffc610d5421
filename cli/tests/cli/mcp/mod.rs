//! Tests of the mcp commands.
