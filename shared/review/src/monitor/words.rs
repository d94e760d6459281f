//! What monitoring found, in words, tables and a chart.

use candor_bundle::manifest::Manifest;
use candor_calibration::abstention::Standing;
use candor_calibration::drift::{Change, Measure};
use candor_calibration::interval::Interval;
use candor_calibration::text::{count, percent, percent_range, significant};
use candor_report::abstention::NO_THRESHOLD;
use candor_report::chart::{Key, Moment, timeline};
use candor_report::section::{Chart, Section};
use candor_report::table::{Cell, Row, Table};

use super::bound::{BoundCheck, Verdict};
use super::{Baseline, Dated, DriftReason, FEW_PHOTOS, Monitoring, NewPhoto, Strange, Summary};

/// A longer table would bury the chart beside it.
const DATES_LISTED: usize = 12;
const CONDITIONS: &str = "The verdict is wrong with a chance of 5% at most, however often you ask, if the spot checks were drawn at random, are new to the model, and are labelled rightly.";

pub(super) fn reason(change: Change, classes: &[String], date: Option<String>) -> DriftReason {
    let [before, now] = [change.before, change.now].map(percent);
    let (kind, class, message) = match change.measure {
        Measure::Confidence if before == now => (
            "confidence",
            None,
            "The model's confidence is spread differently.".to_owned(),
        ),
        Measure::Confidence => (
            "confidence",
            None,
            format!("The model's confidence has changed, on average from {before} to {now}."),
        ),
        Measure::Novelty => {
            let [before, now] = [change.before, change.now].map(significant);
            (
                "novelty",
                None,
                format!(
                    "The photos are less like those that it learned from: their median novelty went from {before} to {now}."
                ),
            )
        }
        Measure::Brightness => (
            "brightness",
            None,
            format!(
                "The photos' brightness has changed: its median went from {before} to {now} of white."
            ),
        ),
        Measure::NoneOfThese => (
            "none-of-these",
            None,
            format!(
                "The share of photos that seem to be none of its classes rose from {before} to {now}."
            ),
        ),
        Measure::Share(class) => {
            let class = &classes[class];
            (
                "class-share",
                Some(class.clone()),
                format!("The share of answers that say “{class}” went from {before} to {now}."),
            )
        }
    };
    DriftReason {
        kind,
        class,
        message: date
            .iter()
            .map(|date| format!("{date}: "))
            .chain([message])
            .collect(),
        date,
        before: change.before,
        now: change.now,
        p_value: change.p_value,
    }
}

pub(super) fn without_spot_checks(manifest: &Manifest) -> String {
    match manifest.acceptance().abstention {
        Some(_) => "Only spot checks can tell: photos that are drawn at random, and that a person labels. There are none that can judge this model.".to_owned(),
        None => format!("{NO_THRESHOLD} It has no bound to check."),
    }
}

pub(super) fn notes(baseline: &Baseline, photos: &[NewPhoto], undated: usize) -> Vec<String> {
    let reference = &baseline.reference;
    let repeats = photos.iter().filter(|photo| photo.is_repeat).count();
    let notes = [
        (photos.len() - repeats < FEW_PHOTOS).then(|| format!("With fewer than {FEW_PHOTOS} different photos, only a large change would show.")),
        (reference.images.len() < FEW_PHOTOS).then(|| format!("The model was checked on only {} photos, so only a large change would show.", reference.images.len())),
        (repeats > 0).then(|| format!("Photos that only repeat another here, and so are left out of the tests: {}.", count(repeats))),
        (undated > 0).then(|| format!("Photos that are in no folder with a date, and so are left out of the chart: {}.", count(undated))),
        (!reference.is_own).then(|| "This model stores no certify answers of its own, so a rise in its confidence goes unnoticed.".to_owned()),
        baseline.brightness.is_none().then(|| {
            let novelty = if reference.has_novelty { "" } else { " and novelty" };
            format!("It is from an earlier Candor, so brightness{novelty} cannot be compared. Train it again for that.")
        }),
    ];
    notes.into_iter().flatten().collect()
}

impl Strange {
    /// What the model made of it.
    pub fn caption(&self) -> String {
        match self.none_of_these {
            true => "Seems to be none of the classes".to_owned(),
            false => format!("Looks like {}", self.label),
        }
    }
}

impl Monitoring {
    /// The heading of the strangest photos, and what they are.
    pub const STRANGEST: [&str; 2] = [
        "The strangest photos",
        "These are the least like those that it learned from. Every folder has some, so judge them by eye.",
    ];
    /// What to know of [`Self::corrected`].
    pub const AFTER_CORRECTING: &str = "The model itself is unchanged. Its bound on errors does not cover corrected answers, and needs certifying again: review these photos, and train with their spot checks.";

    /// Everything but the strangest photos and the notes.
    pub fn sections(&self) -> Vec<Section> {
        let bound = match &self.bound {
            Some(bound) => bound.sentences(),
            None => self.no_bound.clone(),
        };
        let mut sections = vec![
            self.drift_section(),
            Section::of_words("Does its bound on errors still hold?", &bound),
            self.figures_section(),
        ];
        sections.extend((!self.dates.is_empty()).then(|| over_time(&self.dates)));
        sections
    }

    fn drift_section(&self) -> Section {
        let verdict = match (self.drift, self.only_shares_changed) {
            (false, _) => {
                "No. They differ from the photos that it was checked on by no more than chance explains. That does not show that its answers are right."
            }
            (true, false) => {
                "Yes. Its bound on errors is for photos like those that it was checked on, so do not rely on it for these until spot checks confirm it. A change can be harmless."
            }
            (true, true) => {
                "Yes, but the classes' shares explain all of it. Its bound on errors is for the earlier shares, so do not rely on it for these photos until spot checks confirm it."
            }
        };
        let reasons = self.reasons.iter().map(|reason| reason.message.clone());
        Section::of_words("Have the photos changed?", &[verdict.to_owned()])
            .with_list(reasons.collect())
    }

    fn figures_section(&self) -> Section {
        let row = |name, of: &dyn Fn(&Summary) -> Cell| {
            Row::new(name, [&self.reference, &self.now].map(of))
        };
        let table = Table {
            headings: vec!["Figure", "When it was checked", "These photos"],
            rows: vec![
                row("Photos", &|all| Cell::count(all.images as u64)),
                row("Accepted", &|all| Cell::share(all.accepted)),
                row("Seem to be none of the classes", &|all| {
                    Cell::share(all.none_of_these)
                }),
                row("Estimated accuracy of the others", &estimate),
            ],
        };
        let mut meaning = "The accuracy is an estimate, and no measurement: it is the model's own average confidence.".to_owned();
        meaning.extend(
            self.drift
                .then_some(" Since the photos have changed, it may be far too high."),
        );
        Section::new("What it made of them", table, &[meaning])
    }
}

fn estimate(summary: &Summary) -> Cell {
    summary
        .estimated_accuracy
        .map(Cell::share)
        .unwrap_or_default()
}

fn over_time(dates: &[Dated]) -> Section {
    let row = |Dated {
                   date,
                   drift,
                   summary,
               }: &Dated| {
        let verdict = if *drift { "changed" } else { "no" }.to_owned();
        Row::new(
            date,
            [
                Cell::count(summary.images as u64),
                Cell::share(summary.accepted),
                estimate(summary),
                verdict.into(),
            ],
        )
    };
    let table = Table {
        headings: vec!["Date", "Photos", "Accepted", "Estimated accuracy", "Drift"],
        rows: dates[dates.len().saturating_sub(DATES_LISTED)..]
            .iter()
            .map(row)
            .collect(),
    };
    let moments = Vec::from_iter(dates.iter().map(|one| Moment {
        date: &one.date,
        shares: [Some(one.summary.accepted), one.summary.estimated_accuracy],
        is_marked: one.drift,
    }));
    let meaning = "The verdict above is for the whole folder and for its latest date. About one unchanged date in fifty is marked by chance.";
    Section::new("Over time", table, &[meaning.to_owned()]).with_chart(Chart {
        name: "over-time".to_owned(),
        svg: timeline(&moments),
        legend: Some(Key::TIMELINE.list()),
    })
}

pub(super) fn measured_accuracy((accuracy, interval): (f64, Interval)) -> String {
    format!(
        "Accepted or not, it was right on {} of the spot checks that have a class (95% interval {}).",
        percent(accuracy),
        percent_range(interval)
    )
}

impl BoundCheck {
    fn sentences(&self) -> Vec<String> {
        let (all, target) = (&self.all, percent(self.all.target_error.get()));
        let verdict = match (all.standing, all.more_spot_checks) {
            (Standing::Confirmed, _) => format!("Yes. Over these spot checks, at most {target} of the accepted answers are wrong."),
            (Standing::Broken, _) => "No. Chance cannot explain so many mistakes. Check its accepted answers by hand, and train it again with the reviewed photos.".to_owned(),
            (Standing::Undecided, Some(more)) => format!("It is too early to say. About {} more spot checks would probably tell.", count(more)),
            (Standing::Undecided, None) => "These spot checks do not settle it, and more of the same are unlikely to.".to_owned(),
        };
        let skipped = (self.skipped > 0).then(|| {
            format!(
                " Skipped ones that count among the wrong: {}.",
                count(self.skipped)
            )
        });
        let kind = if self.estimated {
            "its estimated threshold aims at"
        } else {
            "the bound is"
        };
        let counts = format!(
            "It accepted {} of {} spot checks, with {} wrong, and {kind} {target}.{}",
            count(all.accepted),
            count(self.spot_checks),
            count(all.mistakes),
            skipped.unwrap_or_default()
        );
        let accuracy = self
            .accuracy
            .zip(self.accuracy_interval)
            .map(measured_accuracy);
        let classes = self.classes.iter().map(Verdict::of_a_class);
        [verdict, counts]
            .into_iter()
            .chain(classes)
            .chain(accuracy)
            .chain([CONDITIONS.to_owned()])
            .collect()
    }
}

impl Verdict {
    fn of_a_class(&self) -> String {
        let standing = match self.standing {
            Standing::Confirmed => "holds",
            Standing::Undecided => "is undecided",
            Standing::Broken => "is broken",
        };
        format!(
            "It accepted {} as “{}”, with {} wrong, so that class's bound of {} {standing}.",
            count(self.accepted),
            self.class.as_deref().unwrap_or_default(),
            count(self.mistakes),
            percent(self.target_error.get())
        )
    }
}
