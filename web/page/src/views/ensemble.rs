//! What each head, combiner and calibrator says about the photo.

use std::sync::Arc;

use candor_shared::method::Method;
use candor_shared::text;
use leptos::prelude::*;

use crate::state::{Classified, Lens};

#[component]
pub(super) fn EnsembleCards(photo: Arc<Classified>, lens: Lens) -> impl IntoView {
    let methods = lens.record().manifest.methods();
    let rows = move |belongs: fn(&Method) -> bool| {
        let row = |method| row(photo.clone(), method, lens);
        methods
            .iter()
            .copied()
            .filter(belongs)
            .map(row)
            .collect_view()
    };
    view! {
        <section class="card">
            <h2>"The base model, calibrated"</h2>
            <p class="note">"A calibrator keeps the answer and mends its confidence. It learns how from validation labels. Click a name to see its record."</p>
            <table class="answers">
                <tbody>{rows(|method| method.fits_on_validation())}</tbody>
            </table>
        </section>
        <section class="card">
            <h2>"The base model and its heads"</h2>
            <p class="note">"A head is a last layer, trained anew on the base model's features. Each starts from its own random weights."</p>
            <table class="answers">
                <tbody>{rows(|method| matches!(method, Method::Base | Method::Head(_) | Method::McDropout))}</tbody>
            </table>
        </section>
        <section class="card">
            <h2>"The heads combined"</h2>
            <p class="note">"A metamodel is a small network that has learned how to weigh the heads, from training labels alone."</p>
            <table class="answers">
                <tbody>{rows(|method| matches!(method, Method::Average | Method::Vote | Method::Metamodel(_)))}</tbody>
            </table>
        </section>
    }
}

fn row(photo: Arc<Classified>, method: Method, lens: Lens) -> impl IntoView {
    let answer = Memo::new(move |_| lens.answer(&photo, method));
    let label = move || lens.label(answer.get());
    let is_chosen = move || lens.method.get() == method;
    let choose = move |_| {
        lens.method.set(method);
        if let Ok(Some(record)) = document().query_selector(".calibration") {
            super::reveal(&record);
        }
    };
    view! {
        <tr class:chosen=is_chosen data-method=method.to_string()>
            <th scope="row">
                <button title=method.description() aria-pressed=move || is_chosen().to_string() on:click=choose>
                    {method.title()}
                </button>
            </th>
            <td class="class" title=label>{label}</td>
            <td class="sure" style=move || format!("--share: {}", answer.get().confidence.get())>
                {move || text::confidence(answer.get().confidence)}
            </td>
        </tr>
    }
}
