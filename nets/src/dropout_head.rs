//! Monte Carlo dropout (Gal and Ghahramani 2016): one head, asked many times with other features hidden.

use burn::module::{Module, Param};
use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use candor_calibration::probability::IN_PLACE_OF_ZERO;
use candor_onnx::Value;

use crate::graph::parameter;
use crate::random::dropout;
use crate::{Head, Net, Random};

/// A linear head, with the masks of its passes.
#[derive(Module, Debug)]
pub struct DropoutHead {
    pub head: Head,
    /// `[passes, features]`. They are drawn once, so that an image gets the same answer every time.
    masks: Param<Tensor<2>>,
}

impl DropoutHead {
    /// `head` is linear, and was trained with dropout at `rate`.
    pub fn new(
        head: Head,
        [passes, features]: [usize; 2],
        rate: f32,
        random: &mut Random,
        device: &Device,
    ) -> Self {
        let masks = dropout(Tensor::ones([passes, features], device), rate, Some(random));
        let masks = Param::from_tensor(masks);
        Self { head, masks }
    }

    pub(crate) fn graph(&self, features: &Value) -> Value {
        let each = self
            .head
            .graph(&(features.reshape(&[0, 1, -1]) * parameter(&self.masks)));
        each.softmax()
            .mean(1)
            .reshape(&[0, -1])
            .max(IN_PLACE_OF_ZERO)
            .ln()
    }
}

impl Net for DropoutHead {
    /// The logarithms of the passes' mean probabilities, which serve as logits.
    fn forward(&self, features: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        let ([images, width], [passes, _]) = (features.dims(), self.masks.dims());
        let masked = features.unsqueeze_dim::<3>(1) * self.masks.val().unsqueeze();
        let logits = self
            .head
            .forward(masked.reshape([images * passes, width]), None);
        let classes = logits.dims()[1];
        let each = softmax(logits, 1).reshape([images, passes, classes]);
        let mean = each.mean_dim(1).reshape([images, classes]);
        mean.clamp_min(IN_PLACE_OF_ZERO).log()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rows;

    #[test]
    fn it_averages_the_probabilities_of_one_pass_for_each_mask() {
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
        let head = Head::new([6, 3], &[], 0.5, random, device);
        let net = DropoutHead::new(head.clone(), [4, 6], 0.5, random, device);
        let masks = Rows::read(net.masks.val());
        assert!(masks.iter().any(|mask| mask != masks.row(0)));

        let features = Rows::from_iter([[3.0, -1.0, 4.0, 1.0, -5.0, 9.0], [2.0; 6]]);
        let found = net.apply(features.clone(), device);
        for (image, found) in features.iter().zip(found.iter()) {
            let masked = |mask: &[f32]| Vec::from_iter(image.iter().zip(mask).map(|(x, m)| x * m));
            let passes = head.apply(masks.iter().map(masked).collect(), device);
            let passes = passes.to_logits().unwrap();
            for (class, logit) in found.iter().enumerate() {
                let sum: f64 = passes
                    .iter()
                    .map(|pass| pass.softmax().values()[class])
                    .sum();
                assert!((f64::from(logit.exp()) - sum / 4.0).abs() < 1e-6);
            }
        }
    }
}
