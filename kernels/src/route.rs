//! A convolution as matrix products: what the ways of doing that have in common.

/// The shape of a convolution that is padded to keep the size at stride 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    /// The side of the input.
    pub side: usize,
    pub channels: usize,
    pub filters: usize,
    /// The side of a filter, which is odd.
    pub kernel: usize,
    pub stride: usize,
}

impl Geometry {
    /// The side of the maps that it gives.
    pub fn output_side(self) -> usize {
        self.side.div_ceil(self.stride)
    }

    /// How many numbers one image has, before and after.
    pub(crate) fn sizes(self) -> [usize; 2] {
        [
            self.side.pow(2) * self.channels,
            self.output_side().pow(2) * self.filters,
        ]
    }
}

/// An image becomes `rows` rows for each of `products` products, and each row has `depth` numbers.
#[derive(Clone, Copy)]
pub(crate) struct ProductShape {
    pub(crate) products: usize,
    pub(crate) rows: usize,
    pub(crate) depth: usize,
}

/// One image's or filter's part of results that are laid out as `[product][row][width]`.
#[derive(Clone, Copy)]
pub(crate) struct Results<'a> {
    /// The results, starting at its first row of the first product.
    pub(crate) values: &'a [f32],
    pub(crate) product_stride: usize,
    pub(crate) width: usize,
}

impl<'a> Results<'a> {
    pub(crate) fn row(self, product: usize, row: usize) -> &'a [f32] {
        &self.values[product * self.product_stride + row * self.width..][..self.width]
    }
}

/// Three linear maps around the products, and the adjoint of each, which carries gradients back.
///
/// Operands are laid out as `[row][product][width]`.
pub(crate) trait Route: Send + Sync {
    fn plan(&self) -> ProductShape;

    /// `taps` is one filter, as `[row][column][channel]`.
    fn spread_filter(&self, taps: &[f32], operand: &mut [f32]);
    fn collect_filter(&self, results: Results, taps: &mut [f32]);

    fn spread_input(&self, image: &[f32], operands: &mut [f32]);
    /// Adds to `image`.
    fn collect_input(&self, results: Results, image: &mut [f32]);

    /// `image` starts as zeros.
    fn collect_output(&self, results: Results, image: &mut [f32]);
    fn spread_output(&self, image: &[f32], operands: &mut [f32]);
}
