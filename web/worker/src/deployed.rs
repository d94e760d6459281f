//! A model outside our page: behind the JavaScript module, or on its way into an ONNX file.

use std::rc::Rc;

use candor_bundle::architecture::Parts;
use candor_bundle::files::BundleFiles;
use candor_bundle::format::MANIFEST_FILE;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::response::Question;
use candor_export::Photos;
use candor_nets::{Device, SteppedModel};
use candor_protocol::{Backend, ByteBuf, Picture, Preference, Reply, Square};
use image::RgbImage;
use serde::Deserialize;
use serde_json::json;

use crate::classifier::{checked_networks, files_of, outputs_for};
use crate::device::{self, Runner};
use crate::{Result, pictures};

/// What `web/module/candor.js` asks. The reply is JSON in [`Reply::Bytes`], or says what went wrong.
#[derive(Deserialize)]
pub(crate) enum Call {
    /// The names of the files that a manifest's method needs.
    Needs(ByteBuf, Choice),
    Load(Source, Choice, Preference),
    Classify {
        file: String,
        picture: Picture,
        probabilities: bool,
    },
}

#[derive(Deserialize)]
pub(crate) enum Source {
    Archive(ByteBuf),
    Files(Vec<(String, ByteBuf)>),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Choice {
    method: Option<String>,
    accept_estimate: bool,
}

/// A bundle's files, and the method to answer by.
pub(crate) struct Chosen {
    manifest: Manifest,
    method: Method,
    files: BundleFiles,
}

pub(crate) struct Deployed {
    networks: SteppedModel,
    manifest: Manifest,
    method: Method,
}

impl Chosen {
    fn open(source: Source, choice: &Choice) -> Result<Self> {
        let files = match source {
            Source::Archive(archive) => BundleFiles::from_archive(&archive)?,
            Source::Files(named) => files_of(named),
        };
        let mut manifest =
            Manifest::from_json(files.0.get(MANIFEST_FILE).ok_or("it has no manifest")?)?;
        let method = manifest.method_named(choice.method.as_deref())?;
        let acceptance = manifest.decision.of_mut(method);
        if choice.accept_estimate {
            acceptance.accept_estimate();
            acceptance
                .abstention
                .ok_or("it has no estimated threshold; leave out acceptEstimate")?;
        }
        Ok(Self {
            manifest,
            method,
            files,
        })
    }
}

impl Runner for Deployed {
    type Files = Rc<Chosen>;
    const QUICK_MS: f64 = 40.0;

    async fn load(chosen: Rc<Chosen>, device: &Device) -> Result<Self> {
        let (manifest, method) = (chosen.manifest.clone(), chosen.method);
        let networks =
            checked_networks(&manifest, Parts::of(method), &chosen.files, device).await?;
        Ok(Self {
            networks,
            manifest,
            method,
        })
    }

    async fn rehearse(&self) -> Result<()> {
        self.outputs(RgbImage::new(self.side(), self.side()))
            .await
            .map(drop)
    }
}

impl Deployed {
    fn side(&self) -> u32 {
        self.manifest.architecture.preprocessing().source_size
    }

    async fn outputs(&self, square: RgbImage) -> Result<Outputs> {
        outputs_for(self.method, &self.manifest, &self.networks, square).await
    }

    async fn classify(
        &self,
        file: &str,
        picture: Picture,
        wants_probabilities: bool,
    ) -> Result<Reply> {
        let Square(rgb) = match pictures::open(picture, self.side(), self.manifest.levels) {
            Reply::Opened(mut squares) => squares.swap_remove(0),
            refusal => return Ok(refusal),
        };
        let square = RgbImage::from_raw(self.side(), self.side(), rgb)
            .ok_or("the square is of another size")?;
        let question = Question {
            method: self.method,
            sets: self.manifest.decision.of(self.method).sets().ok(),
            wants_probabilities,
            threshold: None,
        };
        reply(
            &self
                .manifest
                .respond(question, file, &self.outputs(square).await?),
        )
    }
}

/// An error means that the worker cannot go on. A fault of the model or of a picture is a reply.
pub(crate) async fn respond(slot: &mut Option<Deployed>, call: Call) -> Result<Reply> {
    let refusal = |cause: Box<dyn std::error::Error>| Reply::Unreadable(cause.to_string());
    match call {
        Call::Needs(manifest, choice) => Ok(needs(manifest, &choice).unwrap_or_else(refusal)),
        Call::Load(source, choice, preference) => Ok(load(slot, source, &choice, preference)
            .await
            .unwrap_or_else(refusal)),
        Call::Classify {
            file,
            picture,
            probabilities,
        } => {
            slot.as_ref()
                .ok_or("no model is loaded")?
                .classify(&file, picture, probabilities)
                .await
        }
    }
}

fn needs(manifest: ByteBuf, choice: &Choice) -> Result<Reply> {
    let chosen = Chosen::open(
        Source::Files(vec![(MANIFEST_FILE.to_owned(), manifest)]),
        choice,
    )?;
    reply(
        &chosen
            .manifest
            .architecture
            .with_only(Parts::of(chosen.method))
            .weight_files(),
    )
}

async fn load(
    slot: &mut Option<Deployed>,
    source: Source,
    choice: &Choice,
    preference: Preference,
) -> Result<Reply> {
    let (model, backend) = device::load(Rc::new(Chosen::open(source, choice)?), preference).await?;
    let Deployed {
        manifest, method, ..
    } = slot.insert(model);
    reply(&json!({
        "classes": manifest.classes,
        "method": method,
        "promise": candor_export::promise(manifest, *method),
        "backend": if matches!(backend, Backend::Cpu(_)) { "cpu" } else { "webgpu" },
    }))
}

fn reply(value: &impl serde::Serialize) -> Result<Reply> {
    Ok(Reply::Bytes(serde_json::to_vec(value)?.into()))
}

/// The file that `candor export` writes for the same archive.
pub(crate) async fn export(archive: ByteBuf) -> Result<Reply> {
    let chosen = Chosen::open(Source::Archive(archive), &Choice::default())?;
    let Deployed {
        networks,
        manifest,
        method,
    } = Deployed::load(chosen.into(), &Device::flex()).await?;
    Ok(Reply::Bytes(
        candor_export::onnx(&manifest, &networks, method, Photos::One)?.into(),
    ))
}
