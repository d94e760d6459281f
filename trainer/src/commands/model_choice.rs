//! The flags that say which model answers, and by which method.

use std::path::PathBuf;

use anyhow::Result;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_report::abstention::NO_THRESHOLD;
use clap::Args;

use crate::run::folder::REPORT;
use crate::run::installation::default_model;
use crate::run::saved_model::SavedModel;

#[derive(Args)]
pub(super) struct ModelChoice {
    /// The run's folder, or a model's zip file
    #[arg(long, value_name = "DIR|ZIP", default_value_os_t = default_model())]
    pub(super) model: PathBuf,
    /// Answer by this method, not the recommended one
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Where the model has no certified threshold, accept answers on the one that cross-validation estimates. It guarantees nothing
    #[arg(long)]
    accept_estimate: bool,
}

impl ModelChoice {
    pub(super) fn open(&self) -> Result<(SavedModel, Method)> {
        let mut bundle = SavedModel::open(&SavedModel::locate(&self.model)?)?;
        let method = bundle.manifest.method_named(self.method.as_deref())?;
        if self.accept_estimate {
            bundle.accept_estimate(method)?;
        }
        Ok((bundle, method))
    }

    /// Says that `method` accepts nothing, and what would help.
    pub(super) fn without_threshold(&self, manifest: &Manifest, method: Method) -> String {
        let mut deciders = manifest.decision.deciders().into_iter();
        if let Some(other) =
            deciders.rfind(|&other| manifest.decision.of(other).abstention.is_some())
        {
            return format!(
                "The method {method} has no threshold, so every answer goes to review. The method {other} has one."
            );
        }
        let mut message = NO_THRESHOLD.to_owned();
        message.extend(
            self.model
                .join(REPORT)
                .exists()
                .then_some(" Its report says why."),
        );
        let estimate = manifest.decision.of(method).estimate;
        message.extend(estimate.map(
            |_| " To accept answers on an estimate, with no guarantee, add --accept-estimate.",
        ));
        message
    }
}
