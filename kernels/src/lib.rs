//! The CPU's fast paths for convolutional networks, on plain slices. Nothing here knows Burn.
//!
//! A batch of maps is channels-last: `[image][row][column][channel]`. Maps are square.

mod convolution;
pub mod int8;
mod layout;
mod norm;
mod patches;
mod pool;
mod product;
mod route;
mod scratch;
mod winograd;

pub use convolution::{Convolution, Finish, Gradients, Packed};
pub use layout::{joined, transposed};
pub use norm::{Affine, Statistics};
pub use pool::Pool;
pub use route::Geometry;
