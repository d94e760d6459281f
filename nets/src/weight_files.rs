//! Several networks can share one safetensors file. Each has the tensors whose names start with its prefix.

use std::collections::BTreeMap;

use candor_bundle::architecture::Tensors;
use candor_bundle::files::BundleFiles;
use candor_bundle::integrity::BundleError;
use safetensors::SafeTensors;

use crate::WeightsError;

/// Gathers the networks' weights for a bundle.
#[derive(Default)]
pub struct WeightFiles(BTreeMap<String, Vec<(String, Vec<u8>)>>);

impl WeightFiles {
    /// `weights` is what one network's `save` gave.
    pub fn add(&mut self, place: &Tensors, weights: Vec<u8>) {
        let networks = self.0.entry(place.file.clone()).or_default();
        networks.push((place.prefix.clone(), weights));
    }

    /// Joins the networks of each file.
    pub fn finish(self) -> Result<BundleFiles, WeightsError> {
        let mut files = BundleFiles::default();
        for (file, networks) in &self.0 {
            let mut all = Vec::new();
            for (prefix, weights) in networks {
                let tensors = SafeTensors::deserialize(weights)?.tensors().into_iter();
                all.extend(tensors.map(|(name, tensor)| (format!("{prefix}{name}"), tensor)));
            }
            files.add(file, safetensors::serialize(all, None)?);
        }
        Ok(files)
    }
}

/// Gives `load` the weights at `place`, as a file of their own. Any error names the bundle's file.
pub(crate) fn read<T>(
    files: &BundleFiles,
    place: &Tensors,
    load: impl FnOnce(Vec<u8>) -> Result<T, WeightsError>,
) -> Result<T, BundleError> {
    let file = files.0.get(&place.file);
    let file =
        file.ok_or_else(|| BundleError::damaged(&place.file, "the manifest does not list it"))?;
    let select = || {
        let tensors = SafeTensors::deserialize(file)?.tensors().into_iter();
        let own = tensors.filter_map(|(name, tensor)| {
            Some((name.strip_prefix(&place.prefix)?.to_owned(), tensor))
        });
        match Vec::from_iter(own) {
            own if own.is_empty() => Err(WeightsError::Missing(format!("{}*", place.prefix))),
            own => Ok(safetensors::serialize(own, None)?),
        }
    };
    select()
        .and_then(load)
        .map_err(|cause| BundleError::damaged(&place.file, cause))
}
