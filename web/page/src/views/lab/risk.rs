//! When to ask a person: both sides' errors, as they answer fewer and fewer images.

use candor_calibration::text::{self, percent};
use candor_page_core::{key, lab};
use candor_report::chart::{Key, compared_risk_coverage};
use leptos::ev::PointerEvent;
use leptos::prelude::*;

use super::Panel;
use crate::views::scene::Scene;
use crate::views::widgets::controls::Slider;
use crate::views::widgets::exhibits::{self, chart_downloads, pointed_at};

pub(super) fn view(scene: Scene, panels: [Panel; 2]) -> AnyView {
    let accept = scene.setting(|settings| settings.accept);
    let rankings = panels.map(|panel| {
        Memo::new(move |_| {
            let ranking = lab::ranking(panel.answers.read().as_ref()?, &scene.run.record().labels);
            Some((ranking.risk_coverage().0, ranking))
        })
    });
    let points = Memo::new(move |_| {
        let [left, right] =
            rankings.map(|ranking| Some(ranking.read().as_ref()?.1.accepting(accept.get())));
        Some([left?, right?])
    });
    let svg = Memo::new(move |_| {
        let [left, right] = rankings.map(|ranking| ranking.read());
        let curves = [&left.as_ref()?.0[..], &right.as_ref()?.0[..]];
        Some(
            compared_risk_coverage(["A", "B"], curves, points.get()?, accept.get().get())
                .into_string(),
        )
    });
    let svg = Signal::derive(move || svg.get().unwrap_or_default());
    let caption = Signal::derive(move || {
        let methods = format!("A is {}, B is {}", panels[0].title(), panels[1].title());
        scene.caption(
            "When to ask a person",
            &methods,
            scene.settings.read().images,
            Key::RISK,
        )
    });
    let finding = move |panel: Panel| {
        let point = move || points.get().map(|points| points[panel.side as usize]);
        let words = move || {
            let point = point()?;
            Some(format!(
                "{} answers if it is {} sure or more. That is {} of the images, and it gets {} of those wrong.",
                panel.title(),
                text::confidence(point.threshold),
                percent(point.coverage),
                percent(point.risk),
            ))
        };
        view! { <p data-testid=format!("{}-risk", panel.side.key()) data-value=move || point().map(|point| point.risk)><b>{panel.side.letter()} ": "</b> {words}</p> }
    };
    let drag = move |event: PointerEvent| {
        if let Some(share) = pointed_at(&event).filter(|_| event.buttons() == 1) {
            scene
                .navigation
                .preview(|address| address.with(key::ACCEPT, (share * 100.0).round() / 100.0));
        }
    };
    let grab = move |event: PointerEvent| {
        // The chart is drawn anew under the pointer, so its frame must hold on to it.
        let frame = event
            .current_target()
            .map(wasm_bindgen::JsCast::unchecked_into::<web_sys::Element>);
        frame.and_then(|frame| frame.set_pointer_capture(event.pointer_id()).ok());
        drag(event);
    };
    let slider = Slider {
        key: key::ACCEPT.to_owned(),
        label: "Images that it answers".to_owned(),
        range: 0.0..=1.0,
        step: 0.01,
        state: Memo::new(move |_| {
            (
                accept.get().get(),
                format!("{:.0}%", accept.get().get() * 100.0),
            )
        }),
    };
    view! {
        <div class="halves">
            <div>
                <div class="chart draggable" data-testid="risk-coverage" inner_html=svg on:pointerdown=grab
                    on:pointermove=drag on:lostpointercapture=move |_| scene.navigation.commit(key::ACCEPT)></div>
                {exhibits::key(Key::RISK)}
                {chart_downloads("risk-coverage", svg, caption)}
            </div>
            <div class="stack">
                <p class="sentence">"Let the model answer only when it is sure, and ask a person otherwise. Drag the line."</p>
                {slider.plain(scene.navigation)}
                {panels.map(finding)}
            </div>
        </div>
    }
    .into_any()
}
