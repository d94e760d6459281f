//! This crate has no code. The page and the worker both depend on it, and it depends on all that either needs.
//!
//! Trunk builds the two apart, and Cargo builds a crate again for each set of its features. This way both ask for the same ones.
//! Neither links more than it calls.
