//! Describes a computation in ONNX's standard operators, and writes it as a file.
//!
//! A [`Value`] stands for a tensor, and remembers how it is computed. A [`File`] holds only what its outputs need.
//!
//! ```
//! use candor_onnx::{Dimension, Element, File, Port, Value};
//!
//! let port = |name| Port { name, about: "", element: Element::F32, shape: vec![Dimension::Free("rows")] };
//! let doubled = Value::input("x") * 2.0;
//! let file = File { input: port("x"), outputs: vec![(port("y"), doubled)], about: String::new(), metadata: Vec::new() };
//! assert!(file.encode().is_ok());
//! ```

mod file;
mod flatten;
mod operators;
mod proto;
mod value;

pub use file::{Dimension, File, Port, TooLarge};
pub use value::{Element, Number, Operator, Value};
