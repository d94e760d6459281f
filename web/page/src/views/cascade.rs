//! The photo's way through the cascade.

use std::sync::Arc;

use candor_shared::cascade::{Cascade, Consensus, Route, Score};
use candor_shared::probability::Answer;
use candor_shared::text;
use leptos::prelude::*;

use crate::state::{Classified, Lens};

#[component]
pub(super) fn CascadeCard(photo: Arc<Classified>, lens: Lens) -> impl IntoView {
    let doubt = match lens.record().manifest.rules.cascade.score {
        Score::OneMinusP => "1\u{a0}−\u{a0}confidence",
        Score::Paper => "the smaller of confidence and 1\u{a0}−\u{a0}confidence",
    };
    let steps = move || {
        let cascade = &lens.rules.read().cascade;
        let answers = photo.classification.outputs.member_answers();
        let route = cascade.route(&answers);
        let step = |(member, &answer)| step(member, answer, route, cascade, lens);
        answers.iter().enumerate().map(step).collect_view()
    };
    view! {
        <section class="card">
            <h2>"Its way through the cascade"</h2>
            <p class="note">
                "A member passes the photo on if its doubt (" {doubt} ") is above the threshold. "
                {lens.record().manifest.architecture.describe_members()}
            </p>
            <ol class="route" data-testid="route">{steps}</ol>
        </section>
    }
}

fn step(
    member: usize,
    answer: Answer,
    route: Route,
    cascade: &Cascade,
    lens: Lens,
) -> impl IntoView + use<> {
    let was_asked = !matches!(route, Route::Accepted(sure) if sure < member);
    let answers = route.member() == member;
    let is_last = member + 1 == cascade.thresholds.len();
    let doubt = format!("Doubt {:.3}", cascade.score.of(answer));
    let limit = format!("{:.2}", cascade.thresholds[member].get());
    let what_happened = match (route, cascade.consensus) {
        _ if !was_asked => "Not asked.".to_owned(),
        (Route::Accepted(_), _) if answers => format!("{doubt} is within {limit}, so it answers."),
        (_, Consensus::Last) if answers => {
            format!("{doubt} is above {limit}, but it answers as the last member.")
        }
        (_, Consensus::MostConfident) if answers => {
            format!(
                "{doubt} is above {limit}, but all were unsure and it was the least so. It answers."
            )
        }
        _ if is_last => format!("{doubt} is above {limit}."),
        _ => format!("{doubt} is above {limit}, so it passes the photo on."),
    };
    let said = was_asked.then(|| {
        format!(
            ": {}, {}",
            lens.label(answer),
            text::confidence(answer.confidence)
        )
    });
    view! {
        <li class:answers=answers class:skipped=!was_asked>
            <b>"Member " {member + 1}</b> {said}
            <p class="note">{what_happened}</p>
        </li>
    }
}
