#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod abstention;
mod calibrator_order;
mod calibrators;
mod cascade;
mod cascade_choice;
mod combiners;
mod comparison;
mod distribution;
mod every_class;
mod file_columns;
mod files;
mod metrics;
mod novelty;
mod npz;
mod published;
mod simulations;
mod small_data;
mod two_classes;
