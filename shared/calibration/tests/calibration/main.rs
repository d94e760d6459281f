#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod abstention;
mod calibrator_order;
mod calibrators;
mod cascade;
mod cascade_choice;
mod class_targets;
mod combiners;
mod comparison;
mod distribution;
mod drift;
mod every_class;
mod file_columns;
mod files;
mod metrics;
mod novelty;
mod npz;
mod published;
mod review_rounds;
mod simulations;
mod small_data;
mod two_classes;
mod watched_bound;
