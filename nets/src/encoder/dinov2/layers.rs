//! Reads DINOv2's weights, and folds each block's layer norms and layer scales into its linear layers.

use candor_bundle::architecture::DINOV2_PATCH;
use candor_kernels::transformer::{Block, Tokens};

use super::positions;
use crate::WeightsError;
use crate::torch_file::TorchFile;

pub(super) const PATCH: usize = DINOV2_PATCH as usize;
pub(super) const WIDTH: usize = 384;
pub(super) const HIDDEN: usize = 4 * WIDTH;
const BLOCKS: usize = 12;
const HEADS: usize = 6;
/// Number of patches across the pictures that it was trained on.
const TRAINED_ACROSS: usize = 37;

/// The network, with linear layers of whatever type a device computes with.
pub(super) struct Layers<D> {
    /// From a patch's pixels, as `[channel][row][column]`, to its token. It has no bias.
    pub(super) embed: D,
    pub(super) blocks: Vec<Block<D>>,
    /// The last layer norm's weights.
    pub(super) last: Affine,
    pub(super) parameters: usize,
    class_token: Vec<f32>,
    /// `[row][column][channel]`, with the bias of `embed` added.
    positions: Vec<f32>,
}

/// A factor and an offset for each channel.
pub(super) struct Affine {
    pub(super) scale: Vec<f32>,
    pub(super) shift: Vec<f32>,
}

/// The tokens of a picture with so many patches across.
pub(super) fn tokens(across: usize) -> Tokens {
    Tokens {
        count: 1 + across.pow(2),
        width: WIDTH,
        heads: HEADS,
        epsilon: 1e-6,
    }
}

/// The arithmetic for a picture with so many patches across.
pub(super) fn multiply_adds(across: usize) -> u64 {
    let [tokens, width, hidden] = [tokens(across).count, WIDTH, HIDDEN].map(|count| count as u64);
    let (linear, attention) = (4 * width + 2 * hidden, 2 * tokens);
    let embedding = (tokens - 1) * 3 * PATCH.pow(2) as u64;
    (embedding + BLOCKS as u64 * tokens * (linear + attention)) * width
}

impl<D> Layers<D> {
    /// `dense` builds one linear layer.
    pub(super) fn read(file: &[u8], dense: impl Fn(Linear) -> D) -> Result<Self, WeightsError> {
        let mut reader = Reader {
            file: TorchFile::read(file)?,
            parameters: 0,
        };
        let projection = "embeddings.patch_embeddings.projection";
        let embed = reader.take(&format!("{projection}.weight"), &[WIDTH, 3, PATCH, PATCH]);
        let bias = reader.take(&format!("{projection}.bias"), &[WIDTH]);
        let mut class_token = reader.take("embeddings.cls_token", &[1, 1, WIDTH]);
        let shape = [1, 1 + TRAINED_ACROSS.pow(2), WIDTH];
        let mut first = reader.take("embeddings.position_embeddings", &shape);
        let mut positions = first.split_off(WIDTH);
        add(&mut class_token, &first);
        positions.chunks_mut(WIDTH).for_each(|row| add(row, &bias));
        // Only pretraining masks patches.
        reader.take("embeddings.mask_token", &[1, WIDTH]);

        let blocks = (0..BLOCKS).map(|block| reader.block(block, &dense));
        let (blocks, last) = (blocks.collect(), reader.norm("layernorm"));
        reader.file.finish()?;
        Ok(Self {
            embed: dense(Linear::new(embed, vec![0.0; WIDTH])),
            blocks,
            last,
            parameters: reader.parameters,
            class_token,
            positions,
        })
    }

    /// A picture's tokens before its patches are added: the class token, and then each patch's position.
    pub(super) fn blank_tokens(&self, across: usize) -> Vec<f32> {
        let positions = positions::resized(&self.positions, TRAINED_ACROSS, across);
        [&self.class_token[..], &positions].concat()
    }
}

struct Reader<'a> {
    file: TorchFile<'a>,
    parameters: usize,
}

impl Reader<'_> {
    /// A fault gives zeros now, and an error once the file is finished.
    fn take(&mut self, name: &str, shape: &[usize]) -> Vec<f32> {
        let size = shape.iter().product();
        self.parameters += size;
        let values = self.file.take_values(name, shape);
        values.unwrap_or_else(|| vec![0.0; size])
    }

    fn norm(&mut self, name: &str) -> Affine {
        Affine {
            scale: self.take(&format!("{name}.weight"), &[WIDTH]),
            shift: self.take(&format!("{name}.bias"), &[WIDTH]),
        }
    }

    fn linear(&mut self, name: &str, shape: [usize; 2]) -> Linear {
        let weights = self.take(&format!("{name}.weight"), &shape);
        Linear::new(weights, self.take(&format!("{name}.bias"), &shape[..1]))
    }

    fn block<D>(&mut self, number: usize, dense: impl Fn(Linear) -> D) -> Block<D> {
        let name = |layer: &str| format!("encoder.layer.{number}.{layer}");
        let norms = ["norm1", "norm2"].map(|norm| self.norm(&name(norm)));
        let scales =
            [1, 2].map(|scale| self.take(&name(&format!("layer_scale{scale}.lambda1")), &[WIDTH]));
        let [query, key, value] = ["query", "key", "value"]
            .map(|part| self.linear(&name(&format!("attention.attention.{part}")), [WIDTH; 2]));
        let query = query.scaled(&[((WIDTH / HEADS) as f32).sqrt().recip(); WIDTH]);
        let project = Linear::new(
            [query.folded_weights(), key.weights, value.weights].concat(),
            [query.bias, key.bias, value.bias].concat(),
        );
        let merge = self.linear(&name("attention.output.dense"), [WIDTH; 2]);
        let widen = self.linear(&name("mlp.fc1"), [HIDDEN, WIDTH]);
        let narrow = self.linear(&name("mlp.fc2"), [WIDTH, HIDDEN]);
        Block {
            project: dense(project.after(&norms[0])),
            merge: dense(merge.scaled(&scales[0])),
            widen: dense(widen.after(&norms[1])),
            narrow: dense(narrow.scaled(&scales[1])),
        }
    }
}

/// A linear layer whose weights are still as they were stored.
pub(super) struct Linear {
    /// `[output][input]`
    pub(super) weights: Vec<f32>,
    /// What has yet to be multiplied into them. The bias needs nothing more.
    pub(super) factors: Factors,
    pub(super) bias: Vec<f32>,
}

pub(super) enum Factors {
    None,
    OfInputs(Vec<f32>),
    OfOutputs(Vec<f32>),
}

impl Linear {
    fn new(weights: Vec<f32>, bias: Vec<f32>) -> Self {
        Self {
            weights,
            factors: Factors::None,
            bias,
        }
    }

    pub(super) fn inputs(&self) -> usize {
        self.weights.len() / self.bias.len()
    }

    /// The weights with their factors.
    pub(super) fn folded_weights(&self) -> Vec<f32> {
        let mut weights = self.weights.clone();
        for (output, row) in weights.chunks_mut(self.inputs()).enumerate() {
            match &self.factors {
                Factors::None => {}
                Factors::OfInputs(factors) => row
                    .iter_mut()
                    .zip(factors)
                    .for_each(|(weight, factor)| *weight *= factor),
                Factors::OfOutputs(factors) => {
                    row.iter_mut().for_each(|weight| *weight *= factors[output])
                }
            }
        }
        weights
    }

    /// The layer that first applies `affine` to its input.
    fn after(mut self, affine: &Affine) -> Self {
        for (row, bias) in self.weights.chunks(self.inputs()).zip(&mut self.bias) {
            row.iter()
                .zip(&affine.shift)
                .for_each(|(weight, shift)| *bias += weight * shift);
        }
        self.factors = Factors::OfInputs(affine.scale.clone());
        self
    }

    /// The layer that multiplies each output by its factor.
    fn scaled(mut self, factors: &[f32]) -> Self {
        self.bias
            .iter_mut()
            .zip(factors)
            .for_each(|(bias, factor)| *bias *= factor);
        self.factors = Factors::OfOutputs(factors.to_vec());
        self
    }
}

pub(super) fn add(sums: &mut [f32], terms: &[f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}
