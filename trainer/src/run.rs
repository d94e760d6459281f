//! A run on disk: its folder, its cache, the weights that it starts from and the model that it leaves.

pub(crate) mod cache;
pub(crate) mod cascade_figures;
pub(crate) mod figures;
pub(crate) mod folder;
pub(crate) mod hardware;
pub(crate) mod initial_weights;
pub(crate) mod installation;
pub(crate) mod place;
pub(crate) mod saved_model;
pub(crate) mod seen_images;
pub(crate) mod splits_file;
