//! Which photo of a folder a reviewer sees next, and what they have said so far.

use std::collections::{HashMap, HashSet, VecDeque};

use candor_calibration::abstention::SpotChecks;
use candor_calibration::order::{shuffled, sort};
use candor_calibration::probability::Fraction;
use candor_calibration::text::{count, percent};
use candor_protocol::reviewing::{Plan, PlannedPhoto, Review, SortedFile};
use candor_review::file::Label;
use candor_review::sorted::Sorted;

pub const MAX_PHOTOS: usize = 20_000;
/// The photo in view and those that load behind it.
pub const SLIDES: usize = 3;
const GRID: usize = 24;

/// What a browser tells of a file without reading it.
pub struct FileInfo {
    /// It starts with the folder's name.
    pub path: String,
    pub bytes: f64,
    pub modified: f64,
}

/// The photos of a chosen folder.
pub struct Chosen {
    folder: String,
    files: Vec<FileInfo>,
}

impl Chosen {
    pub fn new(mut files: Vec<FileInfo>) -> Result<Self, String> {
        let root = |path: &str| path.split_once('/').unwrap_or_default().0.to_owned();
        let first = files
            .first()
            .ok_or("That holds no photos. Choose a folder of JPEG, PNG or other image files.")?;
        if files.len() > MAX_PHOTOS {
            return Err(format!(
                "That holds {} photos, and a review can have {} at most. Choose one of the folders inside it, or move some photos out.",
                count(files.len()),
                count(MAX_PHOTOS)
            ));
        }
        let folder = Some(root(&first.path))
            .filter(|name| files.iter().all(|file| root(&file.path) == *name))
            .unwrap_or_default();
        if !folder.is_empty() {
            files
                .iter_mut()
                .for_each(|file| drop(file.path.drain(..=folder.len())));
        }
        Ok(Self { folder, files })
    }

    /// Draws the spot checks, from all of the photos and with no regard to any of them.
    pub fn plan(
        &self,
        manifest: String,
        classes: Vec<String>,
        target: Fraction,
        seed: u64,
    ) -> Plan {
        // Half of a small folder is left, so that the model's doubts can be reviewed too.
        let spot_checks = SpotChecks::for_target(target)
            .worthwhile
            .min(self.files.len() / 2);
        // Uncompressed images all have one size, and a camera may give each day's the same names.
        let sizes = HashSet::<_>::from_iter(self.files.iter().map(|file| file.bytes as u64));
        let are_alike = 2 * sizes.len() <= self.files.len();
        let planned = |(turn, file): (usize, usize)| PlannedPhoto {
            path: self.files[file].path.clone(),
            bytes: self.files[file].bytes,
            modified: are_alike.then_some(self.files[file].modified),
            // They take turns with the others, so that both kinds are ready at once.
            is_spot_check: turn % 2 == 0 && turn < 2 * spot_checks,
        };
        Plan {
            folder: self.folder.clone(),
            manifest,
            classes,
            photos: shuffled(self.files.len(), seed)
                .into_iter()
                .enumerate()
                .map(planned)
                .collect(),
        }
    }

    /// For each photo of `plan`, its position among these files. There is no list if this is another folder.
    pub fn matching(&self, plan: &Plan) -> Option<Vec<Option<usize>>> {
        let positions = HashMap::<_, _>::from_iter(
            self.files
                .iter()
                .enumerate()
                .map(|(position, file)| (&file.path, position)),
        );
        let find = |photo: &PlannedPhoto| {
            positions.get(&photo.path).copied().filter(|&file| {
                let FileInfo {
                    bytes, modified, ..
                } = self.files[file];
                bytes == photo.bytes && photo.modified.is_none_or(|own| own == modified)
            })
        };
        let found = Vec::from_iter(plan.photos.iter().map(find));
        (2 * found.iter().flatten().count() > found.len()).then_some(found)
    }
}

/// How far a review has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub photos: usize,
    /// These wait for the model.
    pub unsorted: usize,
    pub accepted: usize,
    /// For each kind, how many are labelled, and how many there are.
    pub doubtful: [usize; 2],
    pub spot_checks: [usize; 2],
}

/// A review as it goes on.
#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    pub review: Review,
    /// Whether each photo's file is at hand. After a reload none is, until the folder is chosen again.
    is_present: Vec<bool>,
    /// The photo in view is first.
    upcoming: VecDeque<usize>,
    /// The slide that shows it.
    slide: usize,
    /// The photos of each step that can be undone.
    steps: Vec<Vec<usize>>,
}

impl Queue {
    pub fn new(plan: Plan) -> Self {
        let photos = plan.photos.len();
        Self {
            review: Review {
                plan,
                sorted: vec![None; photos],
                labels: vec![None; photos],
            },
            is_present: vec![false; photos],
            upcoming: VecDeque::new(),
            slide: 0,
            steps: Vec::new(),
        }
    }

    pub fn set_present(&mut self, is_present: Vec<bool>) {
        self.is_present = is_present;
        self.refill();
    }

    /// The next photo that the model should sort.
    pub fn unsorted(&self) -> Option<usize> {
        (0..self.is_present.len())
            .find(|&photo| self.is_present[photo] && self.review.sorted[photo].is_none())
    }

    pub fn set_sorted(&mut self, photo: usize, sorted: Result<SortedFile, String>) {
        self.review.sorted[photo] = Some(sorted);
        self.refill();
    }

    pub fn current(&self) -> Option<usize> {
        self.upcoming.front().copied()
    }

    /// The photo on this slide. A photo keeps its slide until it is labelled, so the browser has it ready.
    pub fn on_slide(&self, slide: usize) -> Option<usize> {
        self.upcoming
            .get((slide + SLIDES - self.slide) % SLIDES)
            .copied()
    }

    pub fn is_spot_check(&self, photo: usize) -> bool {
        self.review.plan.photos[photo].is_spot_check
    }

    /// Whether it seems to be none of the classes.
    pub fn is_strange(&self, photo: usize) -> bool {
        self.sorted(photo)
            .is_some_and(|sorted| sorted.observation.is_none_of_these)
    }

    /// The model's likeliest classes. A spot check has none, since a guess would sway its label.
    pub fn guesses(&self, photo: usize) -> Vec<(usize, f32)> {
        let sorted = self.sorted(photo).filter(|_| !self.is_spot_check(photo));
        sorted
            .map(|sorted| sorted.guesses.clone())
            .unwrap_or_default()
    }

    /// Labels these photos as one step.
    pub fn label(&mut self, photos: Vec<usize>, label: Label) {
        photos
            .iter()
            .for_each(|&photo| self.review.labels[photo] = Some(label));
        self.slide = (self.slide + 1) % SLIDES;
        self.steps.push(photos);
        self.refill();
    }

    pub fn can_undo(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Gives the photos that have lost their labels. The first is in view again.
    pub fn undo(&mut self) -> Vec<usize> {
        let photos = self.steps.pop().unwrap_or_default();
        photos
            .iter()
            .for_each(|&photo| self.review.labels[photo] = None);
        if let Some(&first) = photos.first() {
            self.slide = (self.slide + SLIDES - 1) % SLIDES;
            self.upcoming.push_front(first);
            self.upcoming.truncate(SLIDES);
        }
        photos
    }

    /// The class that most of the waiting doubtful photos seem to be, and the surest of those.
    pub fn grid(&self, left_out: &[usize]) -> Option<(usize, Vec<usize>)> {
        let mut photos = Vec::from_iter(self.waiting(false).filter(|(photo, sorted)| {
            !sorted.observation.is_none_of_these && !left_out.contains(photo)
        }));
        let mut sizes = vec![0; self.review.plan.classes.len()];
        photos
            .iter()
            .for_each(|(_, sorted)| sizes[sorted.observation.answer] += 1);
        let class = (0..sizes.len())
            .max_by_key(|&class| sizes[class])
            .filter(|_| !photos.is_empty())?;
        photos.retain(|(_, sorted)| sorted.observation.answer == class);
        sort(&mut photos, |a, b| {
            b.1.observation
                .confidence
                .total_cmp(&a.1.observation.confidence)
        });
        Some((
            class,
            photos.iter().take(GRID).map(|&(photo, _)| photo).collect(),
        ))
    }

    /// Where a photo belongs: by its label, or else by an accepted answer. One that nobody has settled counts as skipped.
    pub fn place(&self, photo: usize) -> Label {
        let accepted = self.sorted(photo).filter(|sorted| sorted.is_accepted);
        let answer = accepted.map(|sorted| Label::Class(sorted.observation.answer));
        self.review.labels[photo]
            .or(answer)
            .unwrap_or(Label::Skipped)
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for (photo, sorted) in self.review.sorted.iter().enumerate() {
            let is_accepted = self.sorted(photo).map(|sorted| sorted.is_accepted);
            tally.photos += 1;
            tally.unsorted += usize::from(sorted.is_none());
            tally.accepted += usize::from(is_accepted == Some(true));
            let [done, all] = match (self.is_spot_check(photo), is_accepted, sorted) {
                (true, _, None | Some(Ok(_))) => &mut tally.spot_checks,
                (false, Some(false), _) => &mut tally.doubtful,
                _ => continue,
            };
            *done += usize::from(self.review.labels[photo].is_some());
            *all += 1;
        }
        tally
    }

    /// Each file that cannot be read, with the cause.
    pub fn unreadable(&self) -> Vec<String> {
        let all = self.review.plan.photos.iter().zip(&self.review.sorted);
        all.filter_map(|(photo, sorted)| {
            Some(format!(
                "{}: {}",
                photo.path,
                sorted.as_ref()?.as_ref().err()?
            ))
        })
        .collect()
    }

    fn sorted(&self, photo: usize) -> Option<&Sorted> {
        Some(&self.review.sorted[photo].as_ref()?.as_ref().ok()?.sorted)
    }

    /// The spot checks, or else the doubtful photos, that could be shown now.
    fn waiting(&self, spot_checks: bool) -> impl Iterator<Item = (usize, &Sorted)> {
        let open = (0..self.is_present.len()).filter(move |&photo| {
            self.is_present[photo]
                && self.review.labels[photo].is_none()
                && self.is_spot_check(photo) == spot_checks
        });
        open.filter_map(|photo| Some((photo, self.sorted(photo)?)))
            .filter(move |(_, sorted)| spot_checks || !sorted.is_accepted)
    }

    /// Spot checks keep their random order, so that any first few are a fair draw. The most doubtful of the others teaches most.
    fn refill(&mut self) {
        self.upcoming
            .retain(|&photo| self.is_present[photo] && self.review.labels[photo].is_none());
        while self.upcoming.len() < SLIDES {
            let unqueued = |spot_checks| {
                self.waiting(spot_checks)
                    .filter(|(photo, _)| !self.upcoming.contains(photo))
            };
            let spot_check = unqueued(true).next();
            let doubtful = unqueued(false).min_by(|a, b| {
                a.1.observation
                    .confidence
                    .total_cmp(&b.1.observation.confidence)
            });
            let last = self
                .upcoming
                .back()
                .or(self.steps.last().and_then(|step| step.first()));
            let next = match last.is_some_and(|&last| self.is_spot_check(last)) {
                true => doubtful.or(spot_check),
                false => spot_check.or(doubtful),
            };
            let Some((next, _)) = next else { return };
            self.upcoming.push_back(next);
        }
    }
}

/// How many spot checks are worth doing, for a review that has `drawn` so many.
pub fn advice(drawn: usize, target: Fraction) -> String {
    let SpotChecks { fewest, worthwhile } = SpotChecks::for_target(target);
    let need = format!(
        "To show that at most {} of its accepted answers are wrong, about {} are worth doing, and fewer than {} never suffice.",
        percent(target.get()),
        count(worthwhile),
        count(fewest)
    );
    match drawn < worthwhile {
        true => format!(
            "{need} This folder gives {}, and those of several folders add up.",
            count(drawn)
        ),
        false => format!("{need} You can stop at any time."),
    }
}
