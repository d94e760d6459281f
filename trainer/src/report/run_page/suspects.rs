//! The gallery of the likeliest wrong labels.

use std::path::MAIN_SEPARATOR;

use anyhow::Result;
use candor_bundle::files::jpeg;
use data_encoding::BASE64;
use maud::{Markup, html};

use crate::experiments::wrong_labels::Suspect;

pub(super) fn render(suspects: &[Suspect]) -> Result<Markup> {
    let figure = |suspect: &Suspect| -> Result<Markup> {
        let thumbnail = suspect.thumbnail.as_ref().map(jpeg).transpose()?;
        Ok(html! {
            figure {
                @if let Some(file) = thumbnail { img alt="" src={ "data:image/jpeg;base64," (BASE64.encode(&file)) }; }
                figcaption {
                    p { "Labelled " b { (suspect.label) } }
                    p { "Looks like " b { (suspect.suggested) } }
                    p.note {
                        @for part in suspect.file.split_inclusive(MAIN_SEPARATOR) { (part) wbr; }
                        " (" (suspect.split) ")"
                    }
                }
            }
        })
    };
    let figures = suspects.iter().map(figure).collect::<Result<Vec<_>>>()?;
    Ok(html! {
        @if !figures.is_empty() {
            section.card.wide {
                h2 { "The likeliest wrong labels" }
                p.note {
                    "A classifier that never trained on these images is sure of another class, the surest first. "
                    "Many are only hard. Move a file where you, and not just the model, see that its label is wrong."
                }
                div.gallery { @for figure in figures { (figure) } }
            }
        }
    })
}
