//! Charts and tables, each with its downloads.

use candor_report::chart::{Caption, Key};
use candor_report::table::{Cell, Row, Table};
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::Element;

use crate::browser::save;

/// `name` is its test id. `svg` comes from `candor_report::chart`, which escapes all text.
pub(crate) fn chart(name: &str, svg: Signal<String>, caption: Signal<Caption>) -> AnyView {
    view! {
        <div class="exhibit">
            <div class="chart" data-testid=name.to_owned() inner_html=svg></div>
            {key(caption.read_untracked().key)}
            {chart_downloads(name, svg, caption)}
        </div>
    }
    .into_any()
}

pub(crate) fn key(key: Key) -> AnyView {
    view! { <div inner_html=key.list().into_string()></div> }.into_any()
}

pub(crate) fn chart_downloads(
    name: &str,
    svg: Signal<String>,
    caption: Signal<Caption>,
) -> AnyView {
    let file = move || {
        caption
            .with_untracked(|caption| (caption.file_name(), caption.around(&svg.read_untracked())))
    };
    let as_svg = move |_| {
        let (name, svg) = file();
        save::svg(&name, &svg).unwrap_or_default();
    };
    let as_png = move |_| {
        let (name, svg) = file();
        spawn_local(async move { save::png(&name, &svg).await.unwrap_or_default() });
    };
    view! {
        <p class="downloads">
            <button data-testid=format!("{name}-svg") aria-label="Download this chart as SVG" on:click=as_svg>"SVG"</button>
            <button data-testid=format!("{name}-png") aria-label="Download this chart as PNG" on:click=as_png>"PNG"</button>
        </p>
    }
    .into_any()
}

/// Where the pointer is along the horizontal axis of the chart that hears the event, from 0 to 1.
pub(crate) fn pointed_at(event: &MouseEvent) -> Option<f64> {
    let chart: Element = event.current_target()?.unchecked_into();
    let bounds = chart.get_bounding_client_rect();
    Some(candor_report::chart::axis_share(
        (f64::from(event.client_x()) - bounds.left()) / bounds.width(),
    ))
}

/// Makes each row's first cell a button.
#[derive(Clone, Copy)]
pub(crate) struct Choosable {
    pub(crate) chosen: Signal<Option<usize>>,
    pub(crate) choose: Callback<usize>,
}

pub(crate) fn table(
    name: &'static str,
    caption: &'static str,
    table: Signal<Table>,
    rows: Option<Choosable>,
) -> AnyView {
    let headings = move || {
        let heading = |&words: &&'static str| view! { <th scope="col">{words}</th> };
        table.read().headings.iter().map(heading).collect_view()
    };
    let body = move || {
        let chosen = rows.and_then(|rows| rows.chosen.get());
        let row = |(position, Row { title, cells, .. }): (usize, &Row)| {
            let (title, is_chosen) = (title.clone(), chosen == Some(position));
            let title = match rows {
                Some(rows) => view! { <button aria-pressed=is_chosen.to_string() on:click=move |_| rows.choose.run(position)>{title}</button> }.into_any(),
                None => title.into_any(),
            };
            let cell = |(cell, heading): (&Cell, &'static str)| {
                let shown = Some(cell.shown()).filter(|shown| !shown.is_empty());
                view! { <td data-heading=heading>{shown.unwrap_or("–").to_owned()}</td> }
            };
            let figures = cells
                .iter()
                .zip(table.read().headings[1..].to_vec())
                .map(cell);
            view! { <tr class:chosen=is_chosen><th scope="row">{title}</th>{figures.collect_view()}</tr> }
        };
        table.read().rows.iter().enumerate().map(row).collect_view()
    };
    let as_csv = move |_| {
        save::csv(&format!("candor-{name}"), &table.read_untracked().to_csv()).unwrap_or_default()
    };
    view! {
        <table class="table" data-testid=name aria-label=caption><thead><tr>{headings}</tr></thead><tbody>{body}</tbody></table>
        <p class="downloads">
            <button data-testid=format!("{name}-csv") aria-label="Download this table as CSV" on:click=as_csv>"CSV"</button>
        </p>
    }
    .into_any()
}
