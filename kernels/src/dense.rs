//! A convolution without groups, and its gradients, a block of images at a time.

use rayon::prelude::*;
use rten_gemm::{GemmInputB, PackedBMatrix};

use crate::layout::{add, rectified, transpose};
use crate::lengths::{exactly, whole};
use crate::patches::Patches;
use crate::product::{multiply, operand, pack};
use crate::route::{Geometry, ProductShape, Results, Route};
use crate::scratch::Scratch;
use crate::{whole_map, winograd};

pub(crate) struct Dense {
    steps: Steps,
    /// `[filter][product][depth]`
    filters: Scratch,
}

pub(crate) struct PackedDense {
    steps: Steps,
    filters: Vec<PackedBMatrix<f32>>,
}

/// What is done to each output while it is still in the cache, in this order.
#[derive(Clone, Copy, Default)]
pub struct Finish<'a> {
    /// A bias for each filter.
    pub bias: Option<&'a [f32]>,
    /// Maps to add.
    pub residual: Option<&'a [f32]>,
    pub relu: bool,
}

/// The gradients of a convolution's weights, and of its input if that was asked for.
pub struct Gradients {
    pub weights: Vec<f32>,
    pub maps: Option<Vec<f32>>,
}

impl Dense {
    /// `weights` are laid out as PyTorch's are: `[filter][channel][row][column]`.
    pub(crate) fn new(geometry: Geometry, weights: &[f32]) -> Self {
        // The route with the least work.
        let route = whole_map::route(geometry)
            .or_else(|| winograd::route(geometry))
            .unwrap_or_else(|| Box::new(Patches(geometry)));
        let (plan, shape) = (route.plan(), [geometry.channels, geometry.kernel.pow(2)]);
        let mut filters = Scratch::new(geometry.filters * plan.products * plan.depth);
        let pairs = weights
            .par_chunks(shape[0] * shape[1])
            .zip(filters.par_chunks_mut(plan.products * plan.depth));
        pairs.for_each_with(vec![0.0; shape[0] * shape[1]], |taps, (filter, operand)| {
            transpose(filter, shape, taps);
            route.spread_filter(taps, operand);
        });
        Self {
            steps: Steps {
                geometry,
                plan,
                route,
            },
            filters,
        }
    }

    pub(crate) fn pack(self) -> PackedDense {
        let pack = |product| pack(self.matrix(product).transposed());
        let filters = (0..self.steps.plan.products)
            .into_par_iter()
            .map(pack)
            .collect();
        PackedDense {
            steps: self.steps,
            filters,
        }
    }

    pub(crate) fn apply(&self, maps: &[f32]) -> Vec<f32> {
        let filters = |product| GemmInputB::Unpacked(self.matrix(product).transposed());
        self.steps
            .apply(maps, filters, LARGE_BLOCK, Finish::default())
    }

    pub(crate) fn gradients(&self, maps: &[f32], of_output: &[f32], wants_maps: bool) -> Gradients {
        let Steps {
            geometry,
            plan,
            route,
        } = &self.steps;
        let (
            ProductShape {
                products, depth, ..
            },
            filters,
        ) = (*plan, geometry.filters);
        let ([input, output], images) = (geometry.sizes(), LARGE_BLOCK.div_ceil(plan.rows));
        exactly("of_output", of_output, whole("maps", maps, input) * output);
        let mut of_filters = Scratch::new(self.filters.len());
        let mut of_maps = wants_maps.then(|| vec![0.0; maps.len()]);
        let blocks = maps
            .chunks(images * input)
            .zip(of_output.chunks(images * output));
        for (block, (maps, of_output)) in blocks.enumerate() {
            let inputs = self.steps.spread(maps, input, depth, Route::spread_input);
            let outputs = self
                .steps
                .spread(of_output, output, filters, Route::spread_output);
            let of_result = |product| operand(&outputs, product, [products, filters]);
            let sums = of_filters.par_chunks_mut(filters * depth).enumerate();
            sums.for_each(|(product, sum)| {
                let inputs = GemmInputB::Unpacked(operand(&inputs, product, [products, depth]));
                multiply(
                    of_result(product).transposed(),
                    inputs,
                    f32::from(block > 0),
                    sum,
                );
            });
            if let Some(all) = &mut of_maps {
                // The inputs are spent, and have just the size that is needed.
                let mut results = inputs;
                let filters = |product| GemmInputB::Unpacked(self.matrix(product));
                self.steps.multiply(of_result, filters, &mut results);
                let part = &mut all[block * images * input..][..maps.len()];
                self.steps
                    .collect(&results, part, input, depth, Route::collect_input);
            }
        }
        let shape = [geometry.kernel.pow(2), geometry.channels];
        let mut weights = vec![0.0; filters * shape[0] * shape[1]];
        let each = weights.par_chunks_mut(shape[0] * shape[1]).enumerate();
        each.for_each_with(vec![0.0; shape[0] * shape[1]], |taps, (filter, weights)| {
            let values = &of_filters[filter * depth..];
            route.collect_filter(
                Results {
                    values,
                    product_stride: filters * depth,
                    width: depth,
                },
                taps,
            );
            transpose(taps, shape, weights);
        });
        Gradients {
            weights,
            maps: of_maps,
        }
    }

    /// `[filter][depth]`
    fn matrix(&self, product: usize) -> rten_tensor::Matrix<'_> {
        operand(
            &self.filters,
            product,
            [self.steps.plan.products, self.steps.plan.depth],
        )
    }
}

impl PackedDense {
    pub(crate) fn apply(&self, maps: &[f32], finish: Finish) -> Vec<f32> {
        self.steps.apply(
            maps,
            |product| GemmInputB::Packed(&self.filters[product]),
            SMALL_BLOCK,
            finish,
        )
    }
}

/// In rows. A small block stays in the cache, and a large one repays the packing of its filters.
const SMALL_BLOCK: usize = 64;
const LARGE_BLOCK: usize = 256;

struct Steps {
    geometry: Geometry,
    plan: ProductShape,
    route: Box<dyn Route>,
}

impl Steps {
    fn apply<'a>(
        &self,
        maps: &[f32],
        filters: impl Fn(usize) -> GemmInputB<'a, f32> + Sync,
        block_rows: usize,
        finish: Finish,
    ) -> Vec<f32> {
        let ProductShape {
            products,
            rows,
            depth,
        } = self.plan;
        let ([input, output], images) = (self.geometry.sizes(), block_rows.div_ceil(rows));
        let mut all = vec![0.0; whole("maps", maps, input) * output];
        finish.check(self.geometry.filters, all.len());
        let blocks = maps
            .par_chunks(images * input)
            .zip(all.par_chunks_mut(images * output));
        blocks.enumerate().for_each(|(block, (maps, outputs))| {
            let inputs = self.spread(maps, input, depth, Route::spread_input);
            let mut results = Scratch::new(inputs.len() / depth * self.geometry.filters);
            self.multiply(
                |product| operand(&inputs, product, [products, depth]),
                &filters,
                &mut results,
            );
            self.collect(
                &results,
                outputs,
                output,
                self.geometry.filters,
                Route::collect_output,
            );
            finish.apply(outputs, block * images * output);
        });
        all
    }

    fn spread(
        &self,
        maps: &[f32],
        size: usize,
        width: usize,
        spread: fn(&(dyn Route + 'static), &[f32], &mut [f32]),
    ) -> Scratch {
        let each = self.plan.rows * self.plan.products * width;
        let mut operands = Scratch::new(maps.len() / size * each);
        let images = maps.par_chunks(size).zip(operands.par_chunks_mut(each));
        images.for_each(|(image, operands)| spread(&*self.route, image, operands));
        operands
    }

    fn multiply<'a, 'b>(
        &self,
        left: impl Fn(usize) -> rten_tensor::Matrix<'a> + Sync,
        right: impl Fn(usize) -> GemmInputB<'b, f32> + Sync,
        results: &mut [f32],
    ) {
        let each = results.len() / self.plan.products;
        let results = results.par_chunks_mut(each).enumerate();
        results.for_each(|(product, result)| multiply(left(product), right(product), 0.0, result));
    }

    fn collect(
        &self,
        results: &[f32],
        maps: &mut [f32],
        size: usize,
        width: usize,
        collect: fn(&(dyn Route + 'static), Results, &mut [f32]),
    ) {
        let product_stride = results.len() / self.plan.products;
        maps.par_chunks_mut(size)
            .enumerate()
            .for_each(|(image, maps)| {
                let values = &results[image * self.plan.rows * width..];
                collect(
                    &*self.route,
                    Results {
                        values,
                        product_stride,
                        width,
                    },
                    maps,
                );
            });
    }
}

impl Finish<'_> {
    pub(crate) fn check(self, filters: usize, outputs: usize) {
        self.bias.inspect(|bias| exactly("bias", bias, filters));
        self.residual
            .inspect(|maps| exactly("residual", maps, outputs));
    }

    /// `outputs` begin at `start` within the batch.
    pub(crate) fn apply(self, outputs: &mut [f32], start: usize) {
        if let Some(bias) = self.bias {
            outputs
                .chunks_mut(bias.len())
                .for_each(|pixel| add(pixel, bias));
        }
        if let Some(residual) = self.residual {
            add(outputs, &residual[start..]);
        }
        if self.relu {
            outputs
                .iter_mut()
                .for_each(|value| *value = rectified(*value, true));
        }
    }
}
