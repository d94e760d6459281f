//! What a model of the user's own photos can do, and what to do next. The terminal and the report lead with this.

use candor_calibration::comparison::could_be_guessing;
use candor_calibration::metrics::{FEW_TO_JUDGE, Verdict};
use candor_calibration::text::{count, percent, percent_range};
use candor_report::section::Section;
use candor_report::sentences::verdict;
use maud::{Markup, html};

use super::results::{AnythingElse, Results};

const HEADING: &str = "What this model can do";
const NEXT_STEP: &str = "The next step";

/// One of the three figures that decide whether the model is of use.
struct KeyFigure {
    name: &'static str,
    value: String,
    basis: String,
}

fn key_figures(results: &Results) -> [KeyFigure; 3] {
    let (headline, triage) = (results.recommended().headline(), &results.abstention.triage);
    let photos = match results.folds {
        Some(folds) => format!(
            "{} photos, by {folds}-fold cross-validation",
            count(headline.rows)
        ),
        None => format!("{} test photos", count(headline.rows)),
    };
    let estimate = match (results.abstention.estimate, results.folds) {
        (Some(_), _) => ", on an estimated threshold",
        (None, Some(_)) => ", as estimated from the folds",
        (None, None) => "",
    };
    [
        KeyFigure {
            name: "Right",
            value: percent(headline.accuracy),
            basis: format!(
                "of {photos}; 95% interval {}",
                percent_range(headline.accuracy_interval)
            ),
        },
        KeyFigure {
            name: "Accepted",
            value: percent(triage.coverage),
            basis: match triage.accepted {
                0 => "of them; a person must review every answer".to_owned(),
                _ => format!("of them{estimate}; a person must review the others"),
            },
        },
        KeyFigure {
            name: "Wrong when accepted",
            value: triage.error.map_or("–".to_owned(), percent),
            basis: match triage.accepted {
                0 => "since none is accepted".to_owned(),
                accepted => format!(
                    "or {} of {}{estimate}; the target is {}",
                    count(triage.mistakes),
                    count(accepted),
                    percent(results.abstention.target_error.get())
                ),
            },
        },
    ]
}

/// The promise and its conditions, or why there is none.
fn promise(results: &Results) -> Vec<String> {
    let headline = results.recommended().headline();
    let is_guessing = could_be_guessing(headline.accuracy, results.tested(), results.classes.len());
    let warning = is_guessing.then(|| "It is not clearly better than a guess.".to_owned());
    warning
        .into_iter()
        .chain(results.abstention.promise.iter().cloned())
        .chain(results.anything_else.map(refusals))
        .collect()
}

fn refusals(AnythingElse { images, refused }: AnythingElse) -> String {
    match images - refused {
        0 => format!(
            "It refuses all of the images of anything else that it learned from ({}). It will miss some new ones, most of all those that look like your classes.",
            count(images)
        ),
        missed => format!(
            "It fails to refuse {} of the {} images of anything else. Look for photos of your classes among them.",
            count(missed),
            count(images)
        ),
    }
}

/// What to do, and a command where one does it.
fn next_step(results: &Results, program: &str, run: &str) -> (String, Option<String>) {
    let predict = |flag| format!("{program} predict --model {run}{flag} --csv NEW-PHOTOS");
    match &results.abstention.remedy {
        Some(remedy) => {
            let error = 1.0 - results.recommended().headline().accuracy;
            let is_loose = results
                .abstention
                .higher_target
                .is_some_and(|target| target >= error);
            let limit = is_loose.then(|| {
                format!(" That target would add a guarantee, but may hold back few answers, since {} of all of them are wrong.", percent(error))
            });
            let step = remedy.clone() + &limit.unwrap_or_default();
            match results.abstention.estimate {
                Some(estimate) => (
                    step + " Until then, you can sort new photos on the estimate:",
                    Some(predict(if estimate.is_used {
                        ""
                    } else {
                        " --accept-estimate"
                    })),
                ),
                None => (step, None),
            }
        }
        None => (
            "Review a folder of new photos in the page that candor serve shows, or sort them here:"
                .to_owned(),
            Some(predict("")),
        ),
    }
}

/// `program` and `run` are what the user types for Candor and for the run's folder.
pub(super) fn to_text(results: &Results, program: &str, run: &str) -> String {
    let line = |KeyFigure { name, value, basis }| format!("{name:<20}{value:>7}  {basis}");
    let lines = key_figures(results)
        .map(line)
        .into_iter()
        .chain([String::new()]);
    let (step, command) = next_step(results, program, run);
    let step = Vec::from_iter(
        [step]
            .into_iter()
            .chain(command.map(|command| format!("  {command}"))),
    );
    Section::of_words(HEADING, &Vec::from_iter(lines.chain(promise(results)))).to_text()
        + &Section::of_words(NEXT_STEP, &step).to_text()
}

pub(super) fn to_html(results: &Results) -> Markup {
    let (step, command) = next_step(results, "candor", "THIS-FOLDER");
    let headline = results.recommended().headline();
    let answer = match headline.verdict {
        Verdict::NotDistinguishable if results.tested() < FEW_TO_JUDGE => {
            "There are too few photos to tell."
        }
        Verdict::NotDistinguishable => "Yes, as far as these photos can show.",
        _ => "Not fully.",
    };
    html! {
        section.card.wide {
            h2 { (HEADING) }
            dl.key-figures {
                @for KeyFigure { name, value, basis } in key_figures(results) {
                    div { dt { (name) } dd { b { (value) } span.note { (basis) } } }
                }
            }
            div.stack { @for sentence in promise(results) { p { (sentence) } } }
        }
        section.card {
            h2 { (NEXT_STEP) }
            p { (step) }
            @if let Some(command) = command { p { code.command { (command) } } }
        }
        section.card {
            h2 { "Can its confidence be trusted?" }
            p { b { (answer) } " " (verdict(headline)) }
            p.note { "ECE is the average gap between how sure it says it is and how often it is right." }
        }
    }
}
