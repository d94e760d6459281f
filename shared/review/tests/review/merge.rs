//! Photos that several reviews name.

use candor_review::file::Label::{Class, Skipped};
use candor_review::file::Reason::{Doubtful, SpotCheck};
use candor_review::merge::{labelled_twice, merge};

use crate::row;

#[test]
fn a_photo_counts_once_and_two_labels_for_it_count_as_a_skip() {
    let photos = merge(vec![
        vec![
            row(1, Class(0), Doubtful),
            row(2, Class(0), SpotCheck),
            row(3, Skipped, SpotCheck),
        ],
        vec![
            row(1, Class(0), SpotCheck),
            row(2, Class(1), SpotCheck),
            row(3, Class(1), SpotCheck),
        ],
        vec![row(2, Class(1), Doubtful), row(4, Class(1), Doubtful)],
    ]);
    let found = photos.iter().map(|photo| {
        (
            photo.row.label,
            photo.is_spot_check(),
            photo.is_doubtful,
            photo.review,
        )
    });
    assert_eq!(
        Vec::from_iter(found),
        [
            (Class(0), true, true, 1),
            (Skipped, true, true, 0),
            (Class(1), true, false, 0),
            (Class(1), false, true, 2)
        ]
    );
    assert_eq!(
        labelled_twice(&Vec::from_iter(&photos)),
        [["inbox/1.jpg"], ["inbox/2.jpg"]]
    );
}
