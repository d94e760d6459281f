//! The gallery of the likeliest wrong labels.

use anyhow::Result;
use maud::{Markup, html};

use crate::experiments::wrong_labels::Suspect;
use crate::report::html::photo_figure;

pub(super) fn render(suspects: &[Suspect]) -> Result<Markup> {
    let figure = |suspect: &Suspect| {
        let caption = html! { p { "Labelled " b { (suspect.label) } } p { "Looks like " b { (suspect.suggested) } } };
        photo_figure(
            suspect.thumbnail.as_ref(),
            &caption,
            &format!("{} ({})", suspect.file, suspect.split),
        )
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
