//! A convolution, with or without groups.
//!
//! One group's channels are too few for a fast matrix product. So neighbouring groups are joined into bands,
//! and each band is a dense convolution whose weights between its groups are zero.

use rayon::prelude::*;

use crate::dense::{Dense, Finish, Gradients, PackedDense};
use crate::layout::{columns, joined};
use crate::lengths::{exactly, whole};
use crate::route::Geometry;

/// A band has at least so many channels, if the convolution has.
const BAND_CHANNELS: usize = 32;
/// The bands of about so many output pixels are computed together, while their input is in the cache.
const PART_PIXELS: usize = 1024;

/// A convolution whose weights change with every batch.
pub struct Convolution {
    layout: Bands,
    bands: Vec<Dense>,
}

/// A convolution whose weights stay. It takes longer to make, and less to apply.
pub struct Packed {
    layout: Bands,
    bands: Vec<PackedDense>,
}

impl Convolution {
    /// `weights` are laid out as PyTorch's are: `[filter][channel within its group][row][column]`.
    pub fn new(geometry: Geometry, groups: usize, weights: &[f32]) -> Self {
        let layout = Bands::new(geometry, groups);
        exactly("weights", weights, geometry.filters * layout.filter_size());
        let bands = match groups {
            1 => vec![Dense::new(geometry, weights)],
            _ => (weights.par_chunks(weights.len() / layout.count))
                .map(|own| Dense::new(layout.band, &layout.with_zeros(own)))
                .collect(),
        };
        Self { layout, bands }
    }

    /// Packs its weights, which pays if it is applied many times.
    pub fn pack(self) -> Packed {
        Packed {
            layout: self.layout,
            bands: self.bands.into_par_iter().map(Dense::pack).collect(),
        }
    }

    /// Convolves a batch of maps.
    pub fn apply(&self, maps: &[f32]) -> Vec<f32> {
        match &self.bands[..] {
            [only] => only.apply(maps),
            bands => (self.layout).apply(maps, Finish::default(), |at, own| bands[at].apply(own)),
        }
    }

    /// Backpropagates `of_output`, the gradient of the output for `maps`. The sums are in a fixed order, whatever the threads do.
    pub fn gradients(&self, maps: &[f32], of_output: &[f32], wants_maps: bool) -> Gradients {
        let Bands { count, band, .. } = self.layout;
        if count * self.layout.groups_in_each == 1 {
            return self.bands[0].gradients(maps, of_output, wants_maps);
        }
        let of_band = |(at, dense): (usize, &Dense)| {
            let maps = columns(maps, band.channels, [at, count]);
            dense.gradients(
                &maps,
                &columns(of_output, band.filters, [at, count]),
                wants_maps,
            )
        };
        let each: Vec<_> = self.bands.par_iter().enumerate().map(of_band).collect();
        let of_maps: Option<Vec<_>> = each.iter().map(|own| own.maps.as_deref()).collect();
        let weights = |own: &Gradients| self.layout.without_zeros(&own.weights);
        Gradients {
            weights: each.iter().flat_map(weights).collect(),
            maps: of_maps.map(|bands| joined(&bands, maps.len() / (count * band.channels))),
        }
    }
}

impl Packed {
    /// Convolves a batch of maps, and finishes each output.
    pub fn apply(&self, maps: &[f32], finish: Finish) -> Vec<f32> {
        match &self.bands[..] {
            [only] => only.apply(maps, finish),
            bands => (self.layout).apply(maps, finish, |at, own| {
                bands[at].apply(own, Finish::default())
            }),
        }
    }
}

#[derive(Clone, Copy)]
struct Bands {
    count: usize,
    groups_in_each: usize,
    /// The shape of one band.
    band: Geometry,
}

impl Bands {
    fn new(geometry: Geometry, groups: usize) -> Self {
        let Geometry {
            channels, filters, ..
        } = geometry;
        assert!(
            channels.is_multiple_of(groups) && filters.is_multiple_of(groups),
            "{groups} groups cannot share {channels} channels and {filters} filters equally"
        );
        let fits = |&count: &usize| groups.is_multiple_of(count);
        let count = (1..=channels / BAND_CHANNELS).rfind(fits).unwrap_or(1);
        Self {
            count,
            groups_in_each: groups / count,
            band: Geometry {
                channels: channels / count,
                filters: filters / count,
                ..geometry
            },
        }
    }

    /// How many weights one filter has in its own group.
    fn filter_size(self) -> usize {
        self.band.channels / self.groups_in_each * self.band.kernel.pow(2)
    }

    /// Where each filter's own weights start among a band's dense weights.
    fn starts(self) -> impl Iterator<Item = usize> {
        let (filters, groups) = (self.band.filters, self.groups_in_each);
        (0..filters).map(move |at| (at * groups + at / (filters / groups)) * self.filter_size())
    }

    fn with_zeros(self, weights: &[f32]) -> Vec<f32> {
        let mut dense = vec![0.0; weights.len() * self.groups_in_each];
        for (filter, start) in weights.chunks(self.filter_size()).zip(self.starts()) {
            dense[start..][..filter.len()].copy_from_slice(filter);
        }
        dense
    }

    fn without_zeros(self, dense: &[f32]) -> Vec<f32> {
        let own = |start: usize| &dense[start..][..self.filter_size()];
        self.starts().flat_map(own).copied().collect()
    }

    /// `convolve` gets a band's position and its channels of some maps.
    fn apply(
        self,
        maps: &[f32],
        finish: Finish,
        convolve: impl Fn(usize, &[f32]) -> Vec<f32> + Sync,
    ) -> Vec<f32> {
        let Self { count, band, .. } = self;
        let [input, output] = band.sizes().map(|size| size * count);
        let images = PART_PIXELS.div_ceil(band.output_side().pow(2));
        let mut all = vec![0.0; whole("maps", maps, input) * output];
        finish.check(count * band.filters, all.len());
        let parts = (maps.par_chunks(images * input)).zip(all.par_chunks_mut(images * output));
        parts.enumerate().for_each(|(part, (maps, outputs))| {
            for at in 0..count {
                let own = convolve(at, &columns(maps, band.channels, [at, count]));
                let targets = outputs.chunks_mut(band.filters).skip(at).step_by(count);
                for (target, pixel) in targets.zip(own.chunks(band.filters)) {
                    target.copy_from_slice(pixel);
                }
            }
            finish.apply(outputs, part * images * output);
        });
        all
    }
}
