//! A review's CSV file, as the page writes it and as people save it.

use candor_review::file::{Label, Reason, Recorded, Row, read, write};
use proptest::prelude::*;

use crate::row;

fn names(classes: &[&str]) -> Vec<String> {
    classes.iter().map(|&class| class.to_owned()).collect()
}

fn table(text: &str) -> String {
    text.replace('#', &"ab".repeat(32))
}

#[test]
fn the_first_file_that_was_released_is_written_and_read_as_it_was() {
    let text = table(
        "\u{feff}file,fingerprint,label,reason,model_answer,model_decision,model\ninbox/171.jpg,#,'=1+1,spot check,rose,accepted,model-0123\ninbox/171.jpg,#,(none of these),doubtful,,,\n",
    );
    let recorded = Some(Recorded {
        model: "model-0123".to_owned(),
        answer: 0,
        is_accepted: true,
    });
    let rows = [
        Row {
            recorded,
            ..row(0xab, Label::Class(1), Reason::SpotCheck)
        },
        row(0xab, Label::NoneOfThese, Reason::Doubtful),
    ];
    let classes = names(&["rose", "=1+1"]);
    assert_eq!(String::from_utf8(write(&rows, &classes)).unwrap(), text);
    assert_eq!(read(text.as_bytes(), &classes).unwrap(), rows);
}

#[test]
fn a_file_that_a_spreadsheet_has_saved_gives_the_same_rows() {
    let expected = [
        row(0xab, Label::Class(1), Reason::SpotCheck),
        row(0xab, Label::Skipped, Reason::Doubtful),
    ];
    for text in [
        "File;Fingerprint;Label;Reason\r\ninbox/171.jpg;#;TULIP;Spot Check\r\n;;;\r\ninbox/171.jpg;#;;doubtful\r\n",
        "Monday's review\n\nreason\tlabel\tnotes\tfile\tfingerprint\nspot-check\t tulip \tbent\tinbox/171.jpg\t#\ndoubtful\tskip\t\tinbox/171.jpg\t#\n",
    ] {
        assert_eq!(
            read(table(text).as_bytes(), &names(&["rose", "tulip"])).unwrap(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_fault_is_named_with_its_photo() {
    for (rows, cause) in [
        (
            "a.jpg,#,daisy,doubtful",
            "“a.jpg”: the label “daisy” is none of the classes",
        ),
        (
            "a.jpg,1.2E+63,rose,doubtful",
            "“a.jpg”: the fingerprint “1.2E+63”",
        ),
        ("a.jpg,#,rose,", "“a.jpg”: the reason is “”"),
    ] {
        let text = table(&format!("file,fingerprint,label,reason\n{rows}\n"));
        let message = read(text.as_bytes(), &names(&["rose"]))
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{message}");
    }
    let message = read(b"file,label\na.jpg,rose\n", &names(&["rose"]))
        .unwrap_err()
        .to_string();
    assert!(message.contains("no column “fingerprint”"), "{message}");
}

proptest! {
    #![proptest_config(candor_test_support::seeded())]

    #[test]
    fn any_names_come_back_as_they_were_written(
        classes in prop::sample::subsequence(vec!["cat", "Cat", "1", "01", "-2", "skip", "none of these", "a, \"b\"; c", "crème", "@x", "'=y", "(skipped)", "(none of these)"], 2..9),
        photos in prop::collection::vec(("[a-z=+@'é]([ -~é]{0,8}[a-z])?\\.jpg", 0..20_usize, any::<bool>()), 1..6),
    ) {
        let classes = names(&classes);
        let one = |(file, label, is_accepted): (String, usize, bool)| Row {
            file,
            recorded: Some(Recorded { model: "model-1e5".to_owned(), answer: label % classes.len(), is_accepted }),
            ..row(7, Label::at(label % (classes.len() + 2), classes.len()), Reason::Doubtful)
        };
        let rows = Vec::from_iter(photos.into_iter().map(one));
        prop_assert_eq!(read(&write(&rows, &classes), &classes), Ok(rows));
    }
}
