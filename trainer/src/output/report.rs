//! `report.html`: one file that needs no network and no script.

use candor_shared::chart::{STYLESHEET, legend, reliability_diagram};
use candor_shared::text::{self, percent};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::results::Results;

const LAYOUT: &str = include_str!("../../assets/report.css");

pub(super) fn render(results: &Results) -> String {
    let Results {
        dataset, images, ..
    } = results;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Candor report: " (dataset.name) }
                style { (PreEscaped(STYLESHEET)) (PreEscaped(LAYOUT)) }
            }
            body {
                header {
                    h1 { "Candor report: " (dataset.name) }
                    p.note {
                        (count(images.train)) " training, " (count(images.validation)) " validation and "
                        (count(images.test)) " test images. Seed " (results.seed) ". "
                        "Classes: " (results.classes.join(", ")) "."
                    }
                }
                main {
                    div.summary { (methods(results)) div.beside { (cascade(results)) (glossary(results)) } }
                    (diagrams(results))
                }
                footer.note { "Data: " (dataset.name) ". " (dataset.credit) "." }
            }
        }
    };
    page.into_string()
}

fn count(images: usize) -> String {
    text::count(images as u64)
}

fn methods(results: &Results) -> Markup {
    html! {
        section.card {
            h2 { "Every method on the test images" }
            table {
                thead { tr { th { "Method" } th { "Accuracy" } th { "ECE" } th { "MCE" } } }
                tbody {
                    @for result in &results.methods {
                        tr.chosen[result.method == results.recommended_method] {
                            th scope="row" { (result.method.title()) }
                            @for figure in [result.accuracy, result.ece, result.mce] { td { (percent(figure)) } }
                        }
                    }
                }
            }
            p.note {
                "Recommended: " (results.recommended_method.title())
                ", which had the lowest Brier score on the validation images."
            }
        }
    }
}

fn cascade(results: &Results) -> Markup {
    html! {
        section.card {
            h2 { "The cascade" }
            table {
                thead { tr {
                    th { "Member" } th { "Training images" } th { "Of which filler" }
                    th { "Classes" } th { "Test images answered" }
                } }
                tbody {
                    @for (number, member) in (1..).zip(&results.cascade_members) {
                        tr {
                            th scope="row" { (number) }
                            td { (count(member.training.training_images)) }
                            td { (count(member.training.filled_up)) }
                            td { (member.training.training_classes) }
                            td { (count(member.test_images_answered)) }
                        }
                    }
                }
            }
            p.note {
                "The first member is the base model. Each later one is a head on the same frozen backbone, "
                "trained on the images that the one before was unsure of early in its training. "
                "Where those are too few, the next least sure are added as filler."
            }
        }
    }
}

fn glossary(results: &Results) -> Markup {
    html! {
        section.card {
            h2 { "Reading the figures" }
            p { "Answers are sorted into " (results.bins) " bins by confidence. A calibrated model is right as often as it says in every bin." }
            p { b { "ECE" } ". " (text::ECE_MEANING) }
            p { b { "MCE" } ". " (text::MCE_MEANING) }
            p.note { "These figures have no error bars. With few test images, even a perfectly calibrated model shows some ECE by chance." }
        }
    }
}

fn diagrams(results: &Results) -> Markup {
    html! {
        section {
            h2 { "Reliability diagrams" }
            (legend())
            div.diagrams {
                @for result in &results.methods {
                    figure.card {
                        figcaption {
                            h3 { (result.method.title()) span { "ECE " (percent(result.ece)) } }
                            p.note { (result.method.description()) }
                        }
                        (reliability_diagram(&result.reliability, None))
                    }
                }
            }
        }
    }
}
