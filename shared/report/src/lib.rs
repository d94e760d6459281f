//! Shows figures to people. The terminal, the reports and the page all take their charts, tables and sentences from here.

pub mod abstention;
pub mod chart;
pub mod classes;
pub mod section;
pub mod sentences;
pub mod table;
pub mod terminal;
