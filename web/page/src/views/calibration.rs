//! The chosen method's record on the test images, recomputed as the controls move.

use candor_shared::chart::{legend, reliability_diagram};
use candor_shared::interval::Interval;
use candor_shared::metrics::Headline;
use candor_shared::text;
use leptos::prelude::*;

use super::controls::Controls;
use crate::state::{Lens, State};

#[component]
pub(super) fn CalibrationCard(state: State, lens: Lens) -> impl IntoView {
    let headline = Memo::new(move |_| {
        Headline::from(lens.record().evidence.reliability(
            lens.method.get(),
            &lens.rules.read().cascade,
            lens.bins.get(),
        ))
    });
    let confidence = move || {
        state
            .photo()
            .map(|photo| lens.answer(&photo, lens.method.get()).confidence)
    };
    let sentence = move || {
        let (dataset, reliability) = (
            &lens.record().manifest.dataset.name,
            &headline.read().reliability,
        );
        match confidence() {
            Some(confidence) => text::track_record(dataset, reliability, confidence),
            None => format!(
                "This is its record on {} {dataset} test images. Bars that meet the diagonal mean that it is right as often as it says.",
                text::count(reliability.rows())
            ),
        }
    };
    let is_upload = move || {
        state
            .photo()
            .is_some_and(|photo| photo.true_label.is_none())
    };
    view! {
        <section class="card calibration">
            <h2>"Can its confidence be trusted?"</h2>
            <div>
                <p class="sentence" data-testid="track-record">{sentence}</p>
                <Show when=move || confidence().is_some()>
                    <p class="note">
                        "That is for all answers in the marked bin."
                        {move || is_upload().then_some(" It holds only for photos like those: on anything else the model can be sure and wrong.")}
                    </p>
                </Show>
            </div>
            <div class="record">
                <figure>
                    <div inner_html=move || reliability_diagram(&headline.read(), confidence()).into_string()></div>
                    <figcaption inner_html=legend().into_string()></figcaption>
                </figure>
                {figures(headline)}
            </div>
            <Controls lens />
        </section>
    }
}

fn figures(headline: Memo<Headline>) -> impl IntoView {
    let figure = move |id, name, meaning, of: fn(&Headline) -> (f64, Option<String>)| {
        let value = move || of(&headline.read()).0;
        view! {
            <div>
                <dt>{name}</dt>
                <dd class="value" data-testid=id data-value=value>{move || text::percent(value())}</dd>
                <dd class="note">{meaning} " " <span class="range">{move || of(&headline.read()).1}</span></dd>
            </div>
        }
    };
    fn range(interval: Interval) -> Option<String> {
        Some(format!("95% interval: {}.", text::percent_range(interval)))
    }
    view! {
        <dl class="figures">
            {figure("accuracy", "Accuracy", "The share of answers that are right.", |all| {
                (all.accuracy, range(all.accuracy_interval))
            })}
            {figure("ece", "ECE", text::ECE_MEANING, |all| (all.equal_width.ece, range(all.ece_interval)))}
            {figure("noise-floor", "Noise floor", text::NOISE_FLOOR_MEANING, |Headline { noise_floor, .. }| {
                (noise_floor.median, Some(format!("It may reach {}.", text::percent(noise_floor.p95))))
            })}
            {figure("mce", "MCE", text::MCE_MEANING, |all| (all.equal_width.mce, None))}
        </dl>
    }
}
