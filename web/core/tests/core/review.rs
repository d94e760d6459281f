//! The order of a review's photos, and what becomes of their labels.

use candor_calibration::drift::Observation;
use candor_calibration::probability::Fraction;
use candor_page_core::review::{Chosen, FileInfo, MAX_PHOTOS, Queue, SLIDES};
use candor_page_core::review_files::csv;
use candor_protocol::reviewing::{Plan, SortedFile};
use candor_review::file::{self, Label, Reason};
use candor_review::sorted::Sorted;

fn saved_at(
    modified: f64,
    photos: std::ops::Range<usize>,
    bytes: fn(usize) -> f64,
) -> Result<Chosen, String> {
    let file = |photo| FileInfo {
        path: format!("inbox/{photo}.jpg"),
        bytes: bytes(photo),
        modified,
    };
    Chosen::new(photos.map(file).collect())
}

fn chosen(photos: std::ops::Range<usize>) -> Result<Chosen, String> {
    saved_at(0.0, photos, |photo| photo as f64)
}

fn plan(photos: usize, seed: u64) -> Plan {
    let classes = vec!["rose".to_owned(), "tulip".to_owned()];
    chosen(0..photos)
        .unwrap()
        .plan(String::new(), classes, Fraction::clamped(0.1), seed)
}

/// The model calls every photo a tulip, and is surer of the later ones. It accepts the second half, and cannot read the second.
fn sorted_queue(photos: usize) -> Queue {
    let mut queue = Queue::new(plan(photos, 0));
    queue.set_present(vec![true; photos]);
    while let Some(photo) = queue.unsorted() {
        let confidence = photo as f32 / photos as f32;
        let sorted = SortedFile {
            fingerprint: format!("{photo:064}"),
            model: "model-a".to_owned(),
            brightness: 0.5,
            sorted: Sorted {
                observation: Observation {
                    answer: 1,
                    confidence,
                    novelty: 0.0,
                    is_none_of_these: false,
                },
                is_accepted: confidence >= 0.5,
                guesses: vec![(1, confidence)],
                scaled: vec![1.0 - confidence, confidence],
            },
        };
        queue.set_sorted(
            photo,
            if photo == 1 {
                Err("it is empty".to_owned())
            } else {
                Ok(sorted)
            },
        );
    }
    queue
}

#[test]
fn every_photo_has_the_same_chance_to_be_one_of_the_first_spot_checks() {
    let mut times = [0; 20];
    for seed in 0..2000 {
        for photo in plan(20, seed)
            .photos
            .iter()
            .filter(|photo| photo.is_spot_check)
            .take(5)
        {
            times[photo
                .path
                .trim_end_matches(".jpg")
                .parse::<usize>()
                .unwrap()] += 1;
        }
    }
    // The standard deviation is 19.
    assert!(
        times.iter().all(|times| (430..570).contains(times)),
        "{times:?}"
    );
    assert_eq!(
        plan(5000, 0)
            .photos
            .iter()
            .filter(|photo| photo.is_spot_check)
            .count(),
        204
    );
}

#[test]
fn spot_checks_come_in_their_drawn_order_without_a_guess_and_each_doubtful_photo_comes_once() {
    let (mut queue, mut shown) = (sorted_queue(20), Vec::new());
    while let Some(photo) = queue.current() {
        assert_eq!(queue.guesses(photo).is_empty(), queue.is_spot_check(photo));
        let slides = |queue: &Queue| Vec::from_iter((0..SLIDES).map(|slide| queue.on_slide(slide)));
        let before = slides(&queue);
        queue.label(vec![photo], Label::Class(0));
        let moved = before
            .iter()
            .zip(slides(&queue))
            .filter(|(before, now)| *before != now);
        assert_eq!(
            moved.count(),
            1,
            "a photo that has loaded must keep its slide"
        );
        shown.push(photo);
    }
    let (spot_checks, doubtful): (Vec<_>, Vec<_>) =
        shown.iter().partition(|&&photo| queue.is_spot_check(photo));
    assert_eq!(
        (spot_checks, doubtful),
        (Vec::from_iter((0..20).step_by(2)), vec![3, 5, 7, 9])
    );
    assert_eq!(
        [queue.tally().spot_checks, queue.tally().doubtful],
        [[10, 10], [4, 4]]
    );
    assert!(queue.unreadable()[0].ends_with(".jpg: it is empty"));
    assert_eq!(
        [1, 10, 11].map(|photo| queue.place(photo)),
        [Label::Skipped, Label::Class(0), Label::Class(1)]
    );

    let rows = file::read(&csv(&queue.review), &queue.review.plan.classes).unwrap();
    assert_eq!(
        rows.iter()
            .filter(|row| row.reason == Reason::SpotCheck)
            .count(),
        10
    );
    assert!(rows.len() == 14 && rows.iter().all(|row| row.file.starts_with("inbox/")));
}

#[test]
fn the_grid_has_no_spot_check_and_one_undo_takes_all_of_it_back() {
    let mut queue = sorted_queue(20);
    let (class, photos) = queue.grid(&[5]).unwrap();
    assert_eq!((class, &photos[..]), (1, &[9, 7, 3][..]));
    queue.label(photos.clone(), Label::Class(class));
    assert_eq!((queue.tally().doubtful, queue.grid(&[5])), ([3, 4], None));
    assert_eq!(queue.undo(), photos);
    assert_eq!(
        (queue.tally().doubtful, queue.current(), queue.can_undo()),
        ([0, 4], Some(9), false)
    );
}

#[test]
fn a_folder_is_known_again_although_some_photos_are_gone_and_too_many_are_refused() {
    let found = chosen(2..12).unwrap().matching(&plan(10, 0)).unwrap();
    assert_eq!(found.iter().flatten().count(), 8);
    assert_eq!(chosen(7..12).unwrap().matching(&plan(10, 0)), None);
    assert!(
        chosen(0..MAX_PHOTOS + 1)
            .err()
            .unwrap()
            .contains("20,001 photos")
    );
    assert!(chosen(0..0).err().unwrap().contains("no photos"));
}

#[test]
fn where_sizes_tell_nothing_a_later_folder_with_the_same_names_is_another() {
    let copy = saved_at(5.0, 0..10, |photo| photo as f64).unwrap();
    assert!(copy.matching(&plan(10, 0)).is_some());
    let [may, june] = [1.0, 2.0].map(|time| saved_at(time, 0..10, |_| 1000.0).unwrap());
    let plan = may.plan(String::new(), Vec::new(), Fraction::clamped(0.1), 0);
    assert!(may.matching(&plan).is_some() && june.matching(&plan).is_none());
}
