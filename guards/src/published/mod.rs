//! Facts about what is published: generated files, versions, claims and git history.
