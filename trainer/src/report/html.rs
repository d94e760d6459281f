//! What the reports of a run and of a study have in common. Each is one file that needs no network and no script.

use std::path::MAIN_SEPARATOR;

use anyhow::Result;
use candor_bundle::files::jpeg;
use candor_bundle::manifest::DatasetCredit;
use candor_bundle::method::Method;
use candor_calibration::interval::Spread;
use candor_report::chart::{Dot, DotPlot, STYLESHEET};
use data_encoding::BASE64;
use image::RgbImage;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const LAYOUT: &str = include_str!("../../assets/report.css");

pub(crate) fn page(title: &str, note: &str, main: &Markup, datasets: &[&DatasetCredit]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLESHEET)) (PreEscaped(LAYOUT)) }
            }
            body {
                header { h1 { (title) } p.note { (note) } }
                main { (main) }
                footer.note {
                    @for dataset in datasets {
                        p { "Data: " (dataset.name) "." @if let Some(credit) = &dataset.credit { " " (credit) "." } }
                    }
                }
            }
        }
    };
    page.into_string()
}

pub(crate) fn headings(names: &[&str]) -> Markup {
    html! { tr { @for name in names { th scope="col" { (name) } } } }
}

/// One photo of a gallery. `file` may break after each of its folders.
pub(crate) fn photo_figure(
    thumbnail: Option<&RgbImage>,
    caption: &Markup,
    file: &str,
) -> Result<Markup> {
    let thumbnail = thumbnail.map(jpeg).transpose()?;
    Ok(html! {
        figure {
            @if let Some(bytes) = thumbnail { img alt="" src={ "data:image/jpeg;base64," (BASE64.encode(&bytes)) }; }
            figcaption { (caption) p.note { @for part in file.split_inclusive(MAIN_SEPARATOR) { (part) wbr; } } }
        }
    })
}

pub(crate) fn chart_card(title: &str, chart: &Markup) -> Markup {
    html! { figure.card { figcaption { h3 { (title) } } (chart) } }
}

/// The first paper's Figure 1, from each method's ECE and noise floor, with the base model and its temperature scaling added.
pub(crate) fn combiners_plot(methods: &[(Method, Spread, f64)]) -> DotPlot<'static> {
    let mut plot = DotPlot {
        titles: ["Method", "ECE"],
        columns: Vec::new(),
        reference: [1.0, 0.0],
    };
    let is_baseline = |method| matches!(method, Method::Base | Method::TEMPERATURE);
    let mut methods = methods.to_vec();
    methods.sort_by_key(|&(method, ..)| is_baseline(method));
    for (method, Spread { mean, deviation }, floor) in methods {
        let label = match method {
            Method::Base => "Base".to_owned(),
            Method::Head(_) => {
                plot.reference = [plot.reference[0].min(mean), plot.reference[1].max(mean)];
                continue;
            }
            Method::Average => "Avg.".to_owned(),
            Method::TEMPERATURE => "Temp.".to_owned(),
            Method::Member(_) | Method::Cascade | Method::McDropout | Method::Calibrated(_) => {
                continue;
            }
            _ => method.title().replace(" metamodel", ""),
        };
        let dot = Dot {
            value: mean,
            margin: deviation.unwrap_or(0.0),
            is_hollow: is_baseline(method),
            noise_floor: Some(floor),
        };
        plot.columns.push((label, vec![dot]));
    }
    plot
}

pub(crate) fn combiners_legend() -> Markup {
    html! {
        ul.legend {
            li { span.swatch.band {} "The single heads' range" }
            li { span.swatch.dot {} "The heads combined" }
            li { span.swatch.dot.hollow {} "The base model, before and after temperature scaling" }
            (floor_legend())
        }
    }
}

pub(crate) fn floor_legend() -> Markup {
    html! { li { span.swatch.floor {} "The noise floor: as much as chance could give" } }
}
