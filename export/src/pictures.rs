//! The twin of [`Preprocessing`]: the crop, the antialiased resize and the normalisation.
//!
//! Runtimes differ in what `Resize` does, and some cannot antialias. So a resize is two matrix products here, with the `image` crate's weights.

use candor_images::preprocessing::Preprocessing;
use candor_onnx::{Element, Operator, Value};

/// Square pictures, as `[images, 3, side, side]`, with whole numbers from 0 to 255.
pub(crate) struct Squares {
    pixels: Value,
    side: u32,
}

impl Squares {
    /// The largest square in the middle of each photo, scaled to `side`. `photos` is `[images, height, width, 3]`.
    pub(crate) fn central(photos: &Value, side: u32) -> Self {
        let [height, width] = [1, 2].map(|axis| photos.size(axis));
        let own_side = height.min(&width);
        let corner = (Value::concat(&[height, width], 0) - &own_side) / Value::list(&[2_i64]);
        let square = Operator::new("Slice").of(&[
            photos,
            &corner,
            &(&corner + &own_side),
            &Value::list(&[1_i64, 2]),
        ]);
        let weights = filter(&own_side.reshape(&[]).cast(Element::F32), side);
        // A large photo is shrunk before its channels are moved.
        let rows = weights.matmul(square.reshape(&[0, 0, -1]).cast(Element::F32));
        Self::finished(
            &rows.reshape(&[0, 0, -1, 3]).permute(&[0, 3, 1, 2]),
            &weights,
            side,
        )
    }

    /// The pictures at these positions.
    pub(crate) fn gather(&self, positions: &Value) -> Self {
        Self {
            pixels: self.pixels.gather(positions),
            side: self.side,
        }
    }

    /// What an encoder reads.
    pub(crate) fn input(&self, preprocessing: Preprocessing) -> Value {
        let view = self
            .resized(preprocessing.source_size)
            .resized(preprocessing.input_size);
        let [mean, std] = [preprocessing.mean, preprocessing.std]
            .map(|channels| Value::constant(&[3, 1, 1], &channels));
        (view.pixels / 255.0 - mean) / std
    }

    fn resized(&self, side: u32) -> Self {
        if side == self.side {
            return Self {
                pixels: self.pixels.clone(),
                side,
            };
        }
        let weights = filter(&f64::from(self.side).into(), side);
        Self::finished(&weights.matmul(&self.pixels), &weights, side)
    }

    /// Resizes along the rows too, and rounds as a picture of bytes is rounded. ONNX's `Round` takes halves to even numbers.
    fn finished(rows: &Value, weights: &Value, side: u32) -> Self {
        let pixels = (rows.matmul(weights.permute(&[1, 0])) + 0.5).floor();
        Self { pixels, side }
    }
}

/// `[to, from]`: a triangle around each new pixel's centre, which widens as the picture shrinks.
fn filter(from: &Value, to: u32) -> Value {
    let ratio = from / f64::from(to);
    let centres = Vec::from_iter((0..to).map(|pixel| pixel as f32 + 0.5));
    let centres = Value::constant(&[centres.len(), 1], &centres) * &ratio - 0.5;
    let pixels = Operator::new("Range").of(&[&0.0.into(), from, &1.0.into()]);
    let weights = ((pixels - centres) / ratio.max(1.0))
        .abs()
        .complement()
        .relu();
    &weights / weights.sum(1)
}
