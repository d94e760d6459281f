//! Tables of predictions, as programs and spreadsheets save them.

use candor_calibration::files::{PredictionFile, ScoreKind};
use candor_calibration::prediction::Prediction;

use candor_test_support::{answer, assert_close};

const CLEAN: &str = "true_label,pred_label,confidence\ncat,cat,0.7\ndog,cat,0.55\ndog,dog,1\n";

pub(crate) fn read(bytes: impl AsRef<[u8]>) -> Result<PredictionFile, String> {
    PredictionFile::read(bytes.as_ref(), None).map_err(|error| error.to_string())
}

#[track_caller]
pub(crate) fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    let message = read(bytes).unwrap_err();
    assert!(message.contains(cause), "{cause} is not in: {message}");
}

#[test]
fn a_file_from_a_spreadsheet_reads_like_the_clean_one() {
    let expected = [answer(0, 0.7), answer(0, 0.55), answer(1, 1.0)];
    let utf16 = Vec::from_iter(
        format!("\u{feff}{CLEAN}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', " , ").replace('\n', ",,\n\n,,\n"),
        CLEAN.to_uppercase().replacen("CAT", "Cat", 1),
        CLEAN.replace("0.7", "\"0,7\"").replace("0.55", "\"0,55\""),
        CLEAN.replace("0.7", "70%").replace("0.55", "55 %"),
        format!("\u{feff}Results, 3 May; model 2\n\n{CLEAN}"),
        "sep=;\nConfidence (%);Predicted;Ground truth\n70;cat;cat\n55;cat;dog\n100;dog;dog"
            .to_owned(),
        ",y_true,y_pred,conf,loss\n0,3.0,3,0.7,1\n1,5.0,3,0.55,2\n2,5.0,5,1.0,3\n".to_owned(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let (file, text) = (read(&bytes).unwrap(), String::from_utf8_lossy(&bytes));
        assert_eq!(Prediction::answers(&file.rows), expected, "{text}");
        assert_eq!(file.labels.unwrap(), [0, 1, 1], "{text}");
    }
}

#[test]
fn only_names_or_the_user_say_that_scores_are_logits() {
    let confidence = |text: &str, declared| {
        let file = PredictionFile::read(text.as_bytes(), declared).unwrap();
        (file.rows[0].answer.confidence.get(), file.notes.join("; "))
    };
    assert_close(
        confidence("label,logit_0,logit_1\n1,0.2,0.8", None).0,
        0.6457,
        5e-5,
    );
    assert_close(
        confidence("label,a,b\nb,0.2,0.8", Some(ScoreKind::Logits)).0,
        0.6457,
        5e-5,
    );
    assert_eq!(
        confidence("label,prob_0,prob_1\n1,0.2,0.8", None),
        (0.8, String::new())
    );
    let (undeclared, notes) = confidence("label,a,b\nb,0.2,0.8", None);
    assert!(
        undeclared == 0.8 && notes.contains("read as probabilities"),
        "{notes}"
    );
    assert_refused(
        "label,a,b\nb,0.2,0.8\na,0.3,0.3",
        "row 2 (line 3): the probabilities sum to 0.600, not 1; if these are logits",
    );
    assert!(
        PredictionFile::read(b"label,prob_0,prob_1\n1,0.2,0.8", Some(ScoreKind::Logits)).is_err()
    );
}

#[test]
fn labels_find_their_columns_by_name() {
    for (text, label) in [
        ("label,prob_10,prob_2,prob_1\n1,0.1,0.2,0.7", 2),
        ("label,class_1,class_0\n1,0.3,0.7", 0),
        ("label,P(Dog),P(Cat)\ncat,0.3,0.7", 1),
        ("label,dog,cat\n1,0.3,0.7", 1),
        ("label,prob_A,prob_B\nA,0.3,0.7", 0),
        ("# logit_0,logit_1,label\n2,1,0.0e+00", 0),
        ("label,y_true,prob_0,prob_1\n1,0,0.3,0.7", 0),
        ("label,p_blue,p_red\nred,0.3,0.7", 1),
        ("label,prob_True,prob_False\n0,0.3,0.7", 1),
    ] {
        assert_eq!(read(text).unwrap().labels.unwrap(), [label], "{text}");
    }
}

#[test]
fn classes_that_are_spelled_almost_alike_get_a_note() {
    assert!(read(CLEAN).unwrap().notes.is_empty());
    let notes = read(CLEAN.replace("dog,dog", "sea_lion,sea lion"))
        .unwrap()
        .notes;
    assert_eq!(notes, ["`sea_lion` and `sea lion` are read as two classes"]);
}

#[test]
fn classes_that_differ_only_in_case_get_a_note() {
    let notes = read(CLEAN.replace("dog,dog", "A,a")).unwrap().notes;
    assert_eq!(notes, ["`A` and `a` are read as one class"]);
}

#[test]
fn beside_scores_only_a_clearly_named_confidence_counts() {
    for (heading, confidence, note) in [
        ("score", 0.9, "not used: score"),
        ("confidence", 1.0, "ECE follows the confidence"),
    ] {
        let file = read(format!("label,prob_0,prob_1,{heading}\n0,0.9,0.1,1")).unwrap();
        assert_eq!(file.rows[0].answer, answer(0, confidence));
        assert!(file.notes[0].contains(note), "{:?}", file.notes);
    }
}

#[test]
fn a_log_probability_may_be_minus_infinity() {
    let file = read("label,logprob_0,logprob_1\n0,-inf,0").unwrap();
    assert_close(file.rows[0].answer.confidence.get(), 1.0, 1e-11);
    assert_refused("label,logit_0,logit_1\n0,-inf,-inf", "a logit is -inf");
}

#[test]
fn a_file_that_seems_to_mean_something_else_raises_a_doubt() {
    let doubts = |header: &str, rows: &str| {
        read(format!("{header}\n{}", rows.repeat(40)))
            .unwrap()
            .doubts()
    };
    assert!(doubts("label,logit_0,logit_1", "0,2,1\n1,0.2,0.8\n").is_empty());
    for (header, rows, doubt) in [
        (
            "label,logit_0,logit_1",
            "0,0.9,0.1\n1,0.2,0.8\n",
            "its logits sum to 1",
        ),
        (
            "label,pred,confidence",
            "0,0,0.02\n1,1,0.98\n",
            "under 0.5 exactly where the answer is `0`",
        ),
        (
            "label,logit_0,logit_1,logit_max",
            "0,2,1,2\n1,0,3,3\n",
            "no true label is max",
        ),
        (
            "label,pred,confidence",
            "1,0,0.9\n2,1,0.9\n",
            "not clearly better than a guess",
        ),
    ] {
        let found = doubts(header, rows);
        assert!(found.len() == 1 && found[0].contains(doubt), "{found:?}");
    }
}

fn header_of(classes: usize) -> String {
    (0..classes).fold("label".to_owned(), |header, class| {
        header + &format!(",logit_{class}")
    })
}

#[test]
fn a_bad_file_gets_its_row_and_cause() {
    for (text, cause) in [
        (
            CLEAN.replace("0.55", "NaN"),
            "row 2 (line 3): the confidence NaN is not a number from 0 to 1",
        ),
        (
            CLEAN.replace("0.55", "1.2"),
            "row 2 (line 3): the confidence 1.2 is not a number from 0 to 1",
        ),
        (
            CLEAN.replace("0.55", ""),
            "row 2 (line 3): there is no number under confidence",
        ),
        (
            CLEAN.replace("0.55", "0,55"),
            "row 2 (line 3): `55` lies past the last heading",
        ),
        (CLEAN.replace("0.55", "\"0,55\""), "another decimal mark"),
        (
            CLEAN.replace("dog,cat", "NA,cat"),
            "row 2 (line 3): the true label `NA` marks a missing value",
        ),
        (
            CLEAN.replace(",cat,", ",0,").replace(",dog,", ",1,"),
            "both be names or both be numbers",
        ),
        (
            "label,logit_0,logit_1\n0,1,2\n\n2,1,2".into(),
            "row 2 (line 4): the true label `2` is past the last of 2 classes",
        ),
        (
            "label,logit_0,logit_1\n0,nan,2".into(),
            "row 1 (line 2): a logit is NaN",
        ),
        (
            "label,pred,prob\n0,0,0.1\n1,1,0.4\n0,0,0.8".into(),
            "one class's probability",
        ),
        (
            "true_label,pred_label,confidence\n".into(),
            "there are no rows",
        ),
        ("0,0,0.7\n1,0,0.55".into(), "no header"),
        (
            "label,a,b\na,1,0\nb,0,fine".into(),
            "row 2 (line 3): `fine` under b is not a number",
        ),
        (
            "label,target,prob_0,prob_1\n1,0,0.3,0.7".into(),
            "both label and target",
        ),
        (
            "label,prob_0,prob_1,prob_max\n1,0.3,0.7,0.7".into(),
            "the classes are `0` to `max`",
        ),
        (" \n".into(), "the file is empty"),
        (header_of(100_001) + "\n0", "the limit of 100,000 classes"),
        (
            header_of(1000) + &"\r0".repeat(200_001),
            "the limit of 200,000,000 scores",
        ),
        (
            CLEAN.to_owned() + &"\n0".repeat(20_000_000),
            "the limit of 20,000,000 rows",
        ),
        (
            CLEAN.to_owned()
                + &String::from_iter((0..100_000).map(|class| format!("\nc{class},cat,0.5"))),
            "the limit of 100,000 classes",
        ),
    ] {
        assert_refused(text, cause);
    }
}

#[test]
fn written_predictions_read_back_the_same_and_hold_no_formula() {
    let file = read(
        "file,label,prob_=1+1,\"prob_<b>, c\"\n@a.png,=1+1,0.25,0.75\nb.png,\"<b>, c\",0.1,0.9",
    )
    .unwrap();
    let mut written = Vec::new();
    file.write_csv(&mut written).unwrap();
    assert!(String::from_utf8_lossy(&written).contains("\n'@a.png,'=1+1,\"<b>, c\",0.75,"));
    assert_eq!(read(written).unwrap(), file);
}

#[test]
fn rows_must_line_up_but_classes_are_matched_by_name() {
    let first = read(CLEAN).unwrap();
    let beside = |text: &str| {
        read(text)
            .unwrap()
            .answers_beside(&first)
            .map_err(|error| error.to_string())
    };
    let reordered = beside("label,prob_dog,prob_cat\ncat,0.9,0.1\ndog,0.9,0.1\ndog,0.2,0.8");
    assert_eq!(
        reordered.unwrap(),
        [answer(1, 0.9), answer(1, 0.9), answer(0, 0.8)]
    );
    assert_eq!(
        beside(&CLEAN.replace("dog,dog,1\n", "")).unwrap_err(),
        "it has 2 rows, not 3"
    );
    assert_eq!(
        beside(&CLEAN.replace("dog,cat", "cat,cat")).unwrap_err(),
        "row 2 has the true label `cat`, not `dog`"
    );
    let [ours, theirs] =
        ["a", "b"].map(|name| read(format!("file,label,pred,conf\n{name}.png,0,0,1")).unwrap());
    assert!(
        ours.answers_beside(&theirs)
            .unwrap_err()
            .to_string()
            .contains("`a.png`, not `b.png`")
    );
    let [ours, theirs] =
        ["a", "b"].map(|name| read(format!(",,label,pred,conf\n7,{name},0,0,1")).unwrap());
    assert_eq!(ours.answers_beside(&ours).unwrap(), [answer(0, 1.0)]);
    assert!(ours.answers_beside(&theirs).is_err());
}

#[test]
fn the_same_rows_are_noticed_in_any_order_and_as_a_part() {
    let file = |rows: &mut dyn Iterator<Item = u32>| {
        let rows = String::from_iter(rows.map(|row| format!("0,0,0.{row}\n")));
        read(format!("label,pred,conf\n{rows}")).unwrap()
    };
    let all = file(&mut (501..600));
    assert!(all.shares_rows_with(&file(&mut (501..600).rev())));
    assert!(all.shares_rows_with(&file(&mut (511..520))));
    assert!(!all.shares_rows_with(&file(&mut (591..690))));
}
