//! What to notice in each lesson. Every number is computed from the lesson's run.

use candor_bundle::method::Method;
use candor_calibration::cascade::Score;
use candor_calibration::comparison::disagreement;
use candor_calibration::metrics::{BinCount, Headline};
use candor_calibration::text::{count, percent};

use crate::lab::headline;
use crate::lessons::Lesson;
use crate::record::{Chain, Record};
use crate::routing::{AS_ACCURATE, Routing, best_member};

/// Number of images that the lesson on noise starts with.
const FEW_IMAGES: usize = 100;
/// The highest of the second paper's thresholds.
const HIGH_THRESHOLD: f64 = 0.4;

const QUIZ: &str = "Being right and being calibrated are two things: someone who is right half of the time, and says 50%, is perfectly calibrated. Twenty answers are too few to judge either of you, so compare with your neighbours.";
const SHIFT: &str = "Compare how far the accuracy falls with how far the confidence does. If the accuracy falls further, the model has become too sure, because its correction was learned on clean images. A model is only ever calibrated for one kind of image.";

impl Lesson {
    /// There is none where the record lacks what the lesson is about.
    pub fn finding(self, record: &Record, bins: BinCount) -> Option<String> {
        let rows = record.labels.len();
        let answers =
            |method: Method| Some(&record.methods[record.position(&method.to_string())?].answers);
        let first =
            |method, images| headline(&answers(method)?[..rows.min(images)], &record.labels, bins);
        let all = |method| first(method, rows);
        match self {
            Self::Quiz => Some(QUIZ.to_owned()),
            Self::Diagram => Some(diagram(&headline(
                &record.methods[0].answers,
                &record.labels,
                bins,
            )?)),
            Self::Temperature => Some(temperature(&all(Method::Base)?, &all(Method::TEMPERATURE)?)),
            Self::Noise => Some(noise(
                &first(Method::ASSESSOR, FEW_IMAGES)?,
                &all(Method::ASSESSOR)?,
                &all(Method::TEMPERATURE)?,
            )),
            Self::Heads => {
                let heads = Method::all(record.heads)
                    .into_iter()
                    .filter(|method| matches!(method, Method::Head(_)));
                let heads = Vec::from_iter(heads);
                let each: Option<Vec<_>> =
                    heads.iter().map(|&head| answers(head).cloned()).collect();
                Some(bagging(
                    disagreement(&each?)?,
                    &all(heads[0])?,
                    &all(Method::Average)?,
                    &all(Method::TEMPERATURE)?,
                ))
            }
            Self::Cascade => cascade(record),
            Self::Shift => Some(SHIFT.to_owned()),
            Self::Teach => Some(teach(&all(Method::Base)?, &all(Method::TEMPERATURE)?)),
        }
    }
}

fn ece(headline: &Headline) -> String {
    percent(headline.equal_width.ece)
}

fn diagram(base: &Headline) -> String {
    let bins = base.reliability.bins();
    let (short, all) = bins.fold((0, 0), |(short, all), (_, bin)| {
        (
            short + usize::from(bin.accuracy() < bin.mean_confidence()),
            all + 1,
        )
    });
    format!(
        "{short} of the {all} bars stop short of the dashed line. In their average gap, a fuller bin counts for more. Here it is {}, and luck alone would give up to {}.",
        ece(base),
        percent(base.noise_floor.p95),
    )
}

fn temperature(base: &Headline, scaled: &Headline) -> String {
    format!(
        "The accuracy stays at {}, since no answer changes. Only the confidence does. The temperature that was chosen on other images takes the average gap from {} to {}. You may beat that, but you tuned yours on the test images, which flatters it.",
        percent(base.accuracy),
        ece(base),
        ece(scaled),
    )
}

fn noise(few: &Headline, many: &Headline, rival: &Headline) -> String {
    format!(
        "B's average gap is {} on {} images and {} on {}, though the model is the same. Luck alone gives up to {} and {}. Only with many images does A's gap of {} stand out from luck.",
        ece(few),
        count(few.rows),
        ece(many),
        count(many.rows),
        percent(few.noise_floor.p95),
        percent(many.noise_floor.p95),
        ece(rival),
    )
}

fn bagging(disagreement: f64, one: &Headline, average: &Headline, scaled: &Headline) -> String {
    format!(
        "Two of these heads disagree on {} of the images, and there the average is less sure. So the average gap goes from {} for one head to {} for all. For comparison, a well-chosen temperature reaches {}.",
        percent(disagreement),
        ece(one),
        ece(average),
        ece(scaled),
    )
}

fn teach(base: &Headline, scaled: &Headline) -> String {
    format!(
        "On photos that it had not seen, it was {} sure on average, and right on {}. With a temperature that was chosen on other unseen photos it is {} sure, and the average gap goes from {} to {}. With so few photos, luck alone would give up to {} and {}. A temperature makes it no more accurate: that takes more photos.",
        percent(base.reliability.mean_confidence()),
        percent(base.accuracy),
        percent(scaled.reliability.mean_confidence()),
        ece(base),
        ece(scaled),
        percent(base.noise_floor.p95),
        percent(scaled.noise_floor.p95),
    )
}

fn cascade(record: &Record) -> Option<String> {
    let chain = record.chain.as_ref()?;
    let own = Routing::new(chain, &chain.rules).point;
    let (_, best) = best_member(chain);
    let gap = (best.accuracy - own.accuracy) * 100.0;
    let verdict = match own.cost < best.cost && own.accuracy > best.accuracy - AS_ACCURATE {
        true => format!(
            "This one pays. For {} of the strong member's work, it comes within {:.1} points of its accuracy. The weak member is cheap, and it knows which images are easy. The strong one is right on many of the rest.",
            percent(own.cost / best.cost),
            gap.abs()
        ),
        false if chain.routed.is_some() || gap < 0.0 => "This one does not pay.".to_owned(),
        false => "This one does not pay. It takes more work than one member, and is no more accurate. Its members are alike, so they find the same images hard.".to_owned(),
    };
    Some(verdict + &papers_score(chain, record).unwrap_or_default())
}

fn papers_score(chain: &Chain, record: &Record) -> Option<String> {
    chain.routed.is_none().then_some(())?;
    let mut rules = chain.rules.clone();
    rules.thresholds[0] = HIGH_THRESHOLD.try_into().ok()?;
    rules.score = Score::Paper;
    let routing = Routing::new(chain, &rules);
    let accepted = routing.very_unsure.len();
    (accepted > 0).then(|| format!(
        " This one also follows a research paper that takes 10% sure to be as safe as 90% sure. If member 1 answers when it is under {:.0}% sure too, that lets {} such guesses through, and only {} of them are right.",
        HIGH_THRESHOLD * 100.0,
        count(accepted),
        percent(routing.very_unsure_right(&record.labels) as f64 / accepted as f64),
    ))
}
