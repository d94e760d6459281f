//! The method, the number of bins and the cascade's threshold.

use candor_shared::method::Method;
use candor_shared::metrics::BinCount;
use candor_shared::probability::Fraction;
use leptos::prelude::*;

use crate::state::Lens;

#[component]
pub(super) fn Controls(lens: Lens) -> impl IntoView {
    let manifest = &lens.record().manifest;
    let recommended = manifest.recommended_method;
    let option = |method: Method| {
        let mark = if method == recommended {
            " (recommended)"
        } else {
            ""
        };
        view! {
            <option value=method.to_string() prop:selected=move || lens.method.get() == method>
                {method.title() + mark}
            </option>
        }
    };
    let set_method = move |event| {
        if let Ok(method) = event_target_value(&event).parse() {
            lens.method.set(method);
        }
    };
    let set_bins = move |event| {
        if let Ok(Ok(bins)) = event_target_value(&event)
            .parse::<usize>()
            .map(BinCount::try_from)
        {
            lens.bins.set(bins);
        }
    };
    // The threshold changes no other method, so moving it shows the cascade.
    let set_threshold = move |event| {
        if let Ok(Ok(threshold)) = event_target_value(&event)
            .parse::<f64>()
            .map(Fraction::try_from)
        {
            lens.rules
                .update(|rules| rules.cascade = rules.cascade.with_threshold(threshold));
            lens.method.set(Method::Cascade);
        }
    };
    let bins = move || lens.bins.get().get();
    let threshold = move || lens.rules.read().cascade.thresholds[0].get();
    view! {
        <div class="controls">
            <label class="method">
                <span>"Method"</span>
                <select data-testid="method" on:change=set_method>
                    {manifest.methods().into_iter().map(option).collect_view()}
                </select>
            </label>
            <label>
                <span>"Bins: " {bins}</span>
                <input type="range" min="2" max="50" data-testid="bins" prop:value=bins on:input=set_bins />
            </label>
            <label>
                <span>"Cascade threshold: " {move || format!("{:.2}", threshold())}</span>
                <input type="range" min="0" max="1" step="0.01" data-testid="threshold" prop:value=threshold on:input=set_threshold />
            </label>
            <p class="note">
                {move || lens.method.get().description()}
                {move || lens.method.get().fits_on_validation().then_some(" It is fitted on validation labels.")}
            </p>
        </div>
    }
}
