//! What comes of a review: its CSV file, the sorted photos, and what monitoring finds. A worker of their own makes each.

use candor_page_core::failure::Failure;
use candor_page_core::review::Queue;
use candor_protocol::reviewing::{Findings, Packing, Review, Watching};
use candor_protocol::{ByteBuf, Reply, Request};
use candor_review::monitor::Baseline;
use js_sys::{Array, Date};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::Reviewing;
use crate::browser::{self, save};
use crate::bundle::Bundle;
use crate::describe;
use crate::worker::{OUT_OF_TURN, Worker};

fn spawn() -> Result<Worker, String> {
    Worker::spawn().map_err(Failure::into_cause)
}

async fn bytes_of(worker: &mut Worker, request: &Request) -> Result<ByteBuf, String> {
    match worker.ask(request).await? {
        Reply::Bytes(bytes) => Ok(bytes),
        _ => Err(OUT_OF_TURN.to_owned()),
    }
}

impl Reviewing {
    fn snapshot(self) -> Result<Queue, String> {
        self.queue
            .get_untracked()
            .ok_or_else(|| "there is no review".to_owned())
    }

    pub(crate) fn save_labels(self) {
        let save = async move {
            let Queue { mut review, .. } = self.snapshot()?;
            let labels = review.labels.clone();
            // Another tab may have labelled other photos of this folder.
            if let Some((stored, _)) = self.storage.open().await {
                for (photo, label) in stored
                    .review
                    .labels
                    .iter()
                    .enumerate()
                    .filter(|&(photo, _)| labels[photo].is_none())
                {
                    if label.is_some() {
                        (review.labels[photo], review.sorted[photo]) =
                            (*label, stored.review.sorted[photo].clone());
                    }
                }
            }
            let name = file_name("review", &review);
            save::csv(
                &name,
                &bytes_of(&mut spawn()?, &Request::SaveReview(review)).await?,
            )
            .map_err(describe)?;
            // A label may have been given meanwhile.
            if self.snapshot()?.review.labels == labels {
                self.mark_saved();
            }
            Ok(())
        };
        spawn_local(async move {
            self.report(
                "The labels could not be saved, but are still here",
                save.await,
            )
        });
    }

    pub(crate) fn save_photos(self) {
        let save = async move {
            let (queue, files, mut worker, parts) = (
                self.snapshot()?,
                self.files.get_untracked(),
                spawn()?,
                Array::new(),
            );
            let mut pack = async |step| {
                let bytes = bytes_of(&mut worker, &Request::Pack(step)).await?;
                parts.push(&browser::blob(&bytes, "").map_err(describe)?.into());
                Ok::<_, String>(())
            };
            pack(Packing::Start(queue.review.plan.classes.clone())).await?;
            for (photo, picked) in files.iter().enumerate() {
                let Some(picked) = picked else { continue };
                let contents = browser::read(&picked.file)
                    .await
                    .map_err(|cause| format!("{}: {cause}", picked.path()))?;
                pack(Packing::Add(
                    picked.path(),
                    queue.place(photo),
                    contents.into(),
                ))
                .await?;
                self.packed.set(Some(photo));
            }
            pack(Packing::Finish).await?;
            save::parts(
                &format!("{}.zip", file_name("sorted", &queue.review)),
                &parts,
            )
            .map_err(describe)
        };
        self.packed.set(Some(0));
        spawn_local(async move {
            self.report("The photos could not be saved", save.await);
            self.packed.set(None);
        });
    }

    fn report(self, failure: &str, result: Result<(), String>) {
        self.refusal
            .set(result.err().map(|cause| format!("{failure}: {cause}.")));
    }

    /// `earlier` holds the names and contents of other reviews of this model.
    pub(crate) async fn watch(
        self,
        bundle: &Bundle,
        earlier: Vec<(String, ByteBuf)>,
    ) -> Result<Findings, String> {
        let mut baseline = Vec::new();
        for name in Baseline::files(&bundle.manifest) {
            baseline.push(bundle.read(name).await.map_err(Failure::into_cause)?.into());
        }
        let queue = self.snapshot()?;
        let [done, all] = queue.tally().spot_checks;
        let watching = Watching {
            manifest: bundle.manifest_json.clone().into(),
            baseline,
            earlier,
            counts_own_spot_checks: done == all || self.is_saved.get_untracked(),
        };
        match spawn()?
            .ask(&Request::Watch(queue.review, watching))
            .await?
        {
            Reply::Watched(findings) => Ok(findings),
            Reply::Unreadable(cause) => Err(cause),
            _ => Err(OUT_OF_TURN.to_owned()),
        }
    }
}

/// The date comes first, so that the names of reviews sort from the oldest on.
fn file_name(kind: &str, review: &Review) -> String {
    let now = Date::new_0();
    let [month, day, hours, minutes] = [
        now.get_month() + 1,
        now.get_date(),
        now.get_hours(),
        now.get_minutes(),
    ];
    let name = format!(
        "{kind}-{}-{month:02}-{day:02}-{hours:02}{minutes:02}-{}",
        now.get_full_year(),
        review.plan.folder
    );
    name.trim_end_matches('-').to_owned()
}
