//! The CPU's fast paths for convolutional networks and transformers, on plain slices. Nothing here knows Burn.
//!
//! A batch of maps is channels-last: `[image][row][column][channel]`. Maps are square.
//!
//! # Panics
//! Every public function panics if the length of a slice does not fit the shapes that it was given.

mod convolution;
mod dense;
pub mod int8;
mod layout;
mod lengths;
mod norm;
mod patches;
mod pool;
mod product;
mod route;
mod scratch;
pub mod transformer;
mod whole_map;
mod winograd;

pub use convolution::{Convolution, Packed};
pub use dense::{Finish, Gradients};
pub use layout::{joined, transposed};
pub use norm::{Affine, Statistics};
pub use pool::Pool;
pub use route::Geometry;
