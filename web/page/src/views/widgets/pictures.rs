//! Test images from the bundle's sheets, and what the network saw.

use candor_calibration::probability::Answer;
use candor_calibration::text;
use candor_images::sheets::Place;
use leptos::html::Canvas;
use leptos::prelude::*;

use crate::browser::pixels::paint;
use crate::run::Run;

const PAGE: usize = 24;

/// There is none where the run holds no picture of it.
pub(crate) fn test_image(run: Run, image: usize, description: &'static str) -> Option<AnyView> {
    let bundle = run.bundle()?;
    let sheets = bundle.manifest.sheets.as_ref()?;
    let Place { file, row, column } = sheets.place(image)?;
    let style = format!(
        "--columns: {}; --row: {row}; --column: {column}",
        sheets.columns
    );
    let source = bundle.source.url(file)?;
    // It must not be lazy: until it has loaded it lies outside its frame, and Firefox would wait for ever.
    Some(
        view! { <div class="picture" style=style><img src=source alt=description /></div> }
            .into_any(),
    )
}

/// `rgb` is a square of this side.
pub(crate) fn network_view(side: u32, rgb: impl Fn() -> Option<Vec<u8>> + 'static) -> AnyView {
    let canvas = NodeRef::<Canvas>::new();
    Effect::new(move || {
        if let Some((canvas, rgb)) = canvas.get().zip(rgb()) {
            paint(&canvas, &rgb).unwrap_or_default();
        }
    });
    view! { <canvas node_ref=canvas width=side height=side role="img" aria-label="The image as the network saw it"></canvas> }.into_any()
}

/// A test image's answer, and whether it is right.
pub(crate) fn caption(run: Run, image: usize, answer: Answer) -> AnyView {
    let record = run.record();
    let name = |class: usize| {
        record
            .classes
            .get(class)
            .map_or("another class", String::as_str)
    };
    let truth = record.labels[image];
    let verdict = match answer.class == truth {
        true => "✓ right".to_owned(),
        false => format!("✗ really {}", name(truth)),
    };
    view! {
        <p><b>{name(answer.class).to_owned()}</b> ", " {text::confidence(answer.confidence)}</p>
        <p class="note" class:wrong=answer.class != truth>{verdict}</p>
    }
    .into_any()
}

/// Test images with their answers, a page at a time.
pub(crate) fn gallery(run: Run, items: Memo<Vec<(usize, Answer)>>) -> AnyView {
    let limit = RwSignal::new(PAGE);
    let tiles = move || {
        let tile = |&(image, answer): &(usize, Answer)| {
            view! {
                <li class:wrong=answer.class != run.record().labels[image] data-image=image>
                    {test_image(run, image, "")}
                    {caption(run, image, answer)}
                </li>
            }
        };
        items
            .read()
            .iter()
            .take(limit.get())
            .map(tile)
            .collect_view()
    };
    let rest = move || items.read().len().saturating_sub(limit.get());
    view! {
        {(run.record().pictures == 0).then(|| view! { <p class="note">"This model came without its test pictures."</p> })}
        <ul class="gallery" data-testid="gallery" data-count=move || items.read().len()>{tiles}</ul>
        <button class="quiet" hidden=move || rest() == 0 on:click=move |_| *limit.write() += PAGE>
            {move || format!("Show more ({} left)", text::count(rest()))}
        </button>
    }
    .into_any()
}
