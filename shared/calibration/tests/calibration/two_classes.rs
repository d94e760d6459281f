//! Files with one number for each row, which is for one of two classes.

use candor_calibration::files::{ReadOptions, Reading, ScoreKind};
use candor_test_support::assert_close;

use crate::files::assert_refused;

fn read(text: &str, edit: impl FnOnce(&mut ReadOptions)) -> Result<Reading, String> {
    let mut options = ReadOptions::default();
    edit(&mut options);
    Reading::new(text.as_bytes(), &options)
        .map_err(|cause| format!("{cause} {:?}", cause.choices()))
}

/// Its first row is negative, with a probability of 0.2 for `positive`. The second is positive, with 0.8.
#[track_caller]
fn assert_clean(text: &str, positive: &str, edit: impl FnOnce(&mut ReadOptions)) {
    let Reading {
        file,
        positive: found,
        ..
    } = read(text, edit).unwrap();
    let class = found.unwrap();
    assert_eq!(
        (&*file.classes[class], file.labels),
        (positive, Some(vec![1 - class, class])),
        "{text}"
    );
    for ((row, expected), answer) in file.rows.iter().zip([0.2, 0.8]).zip([1 - class, class]) {
        assert_close(
            row.scores.as_ref().unwrap().probabilities().values()[class],
            expected,
            1e-6,
        );
        assert_eq!(row.answer.class, answer, "{text}");
        assert_close(row.answer.confidence.get(), 0.8, 1e-6);
    }
}

#[test]
fn every_usual_heading_and_spelling_gives_the_positive_classes_probability() {
    for heading in [
        "y_prob",
        "y_score",
        "Probability",
        "y_pred",
        "y_pred_proba",
        "prob_1",
        "p1",
        "p",
        "prob_positive",
        "risk score",
    ] {
        assert_clean(&format!("y_true,{heading}\n0,0.2\n1,0.8"), "1", |_| {});
    }
    for heading in ["logit", "log_odds", "decision_function"] {
        assert_clean(
            &format!("id,y_true,{heading}\na,0,-1.3862944\nb,1,1.3862944"),
            "1",
            |_| {},
        );
    }
    for (text, positive) in [
        ("y_true,prob_0\n0,0.8\n1,0.2", "1"),
        ("y_true;y_prob (%);age\nFalse;20,0;31\nTrue;80,0;40", "True"),
        ("label,score\n-1,0.2\n1,0.8", "1"),
        ("label,score\nNo,0.2\nYes,0.8", "Yes"),
        ("label,spam_prob\nham,0.2\nspam,0.8", "spam"),
        ("label,fraud\nok,0.2\nfraud,0.8", "fraud"),
        (
            "label,class_1_prob,class_0_prob\n0,0.2,0.8\n1,0.8,0.2",
            "class_1",
        ),
        ("label,prob_1\n2,0.2\n1,0.8", "1"),
        ("y_true,y_pred,y_prob\nham,ham,0.2\nspam,spam,0.8", "spam"),
        ("y_true,y_pred,y_prob\n0,0,0.8\n1,1,0.2", "1"),
        ("label,prob_pos,prob_neg\n0,0.2,0.8\n1,0.8,0.2", "pos"),
    ] {
        assert_clean(text, positive, |_| {});
    }
}

#[test]
fn the_user_can_name_the_class_the_column_and_its_kind() {
    let spam = |options: &mut ReadOptions| options.positive = Some("Spam".into());
    for text in [
        "label,y_prob\nham,0.2\nspam,0.8",
        "label,confidence\nham,0.2\nspam,0.8",
        "label,prob_ham\nham,0.8\nspam,0.2",
        "label,prob_spam,prob_ham\nham,0.2,0.8\nspam,0.8,0.2",
        "label,pred,confidence\nham,ham,0.8\nspam,spam,0.8",
    ] {
        assert_clean(text, "spam", spam);
    }
    assert_clean(
        "y,forest,svm\n0,0.4,-1.3862944\n1,0.5,1.3862944",
        "1",
        |options| {
            (options.score_columns, options.kind) = (vec!["svm".into()], Some(ScoreKind::Logits));
        },
    );
    for (text, cause) in [
        (
            "label,y_prob\ncat,0.2\ndog,0.8",
            "`Spam` is neither `cat` nor `dog`",
        ),
        (
            "label,pred,y_prob\nham,ham,0.8\nspam,spam,0.2",
            "not the probability of `spam`",
        ),
        (
            "label,p_ham,p_spam,p_eggs\nham,1,0,0",
            "one of two, and it has 3",
        ),
    ] {
        let message = read(text, spam).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_column_that_could_mean_two_things_is_asked_about() {
    let reversed = "y_true,y_prob".to_owned() + &"\n0,0.9\n0,0.7\n1,0.2\n1,0.3".repeat(5);
    for (text, doubt) in [
        ("label,y_prob\nham,0.2\nspam,0.8", "of `ham` or of `spam`"),
        ("label,y_prob\n1,0.2\n2,0.8", "of `1` or of `2`"),
        (
            "label,confidence\n0,0.2\n1,0.8",
            "or the confidence of an answer",
        ),
        (
            "label,probability\n0,0.9\n1,0.8",
            "or the confidence of an answer",
        ),
        (&reversed, "lower for the rows of `1`"),
    ] {
        let message = read(text, |_| {}).unwrap_err();
        assert!(
            message.contains(doubt) && message.contains("--positive") && !message.ends_with("[]"),
            "{message}"
        );
    }
    assert_refused("label,y_prob\n0,0.2\n1,0.8\n2,0.1", "the labels name 3");
    assert_refused(
        "label,y_score\n0,-2\n1,3",
        "row 1 (line 2): the probability -2 is not a number from 0 to 1; ",
    );
    assert_refused("label,log_prob\n0,-2.5\n1,-0.1", "it needs the columns");
    assert_refused(
        "label,svm_score,forest_prob\n0,0.2,0.1\n1,0.8,0.9",
        "more than one column",
    );
}

#[test]
fn a_later_file_takes_its_classes_from_the_fit() {
    let known = |options: &mut ReadOptions| {
        (options.known_classes, options.known_positive) =
            (vec!["ham".into(), "spam".into()], Some("spam".into()));
    };
    for text in ["id,y_prob\na,0.9", "y_prob\n0.9\n\n", "y_prob\n0,9"] {
        let file = read(text, known).unwrap().file;
        assert_eq!(file.classes[file.rows[0].answer.class], "spam", "{text}");
    }
    for text in ["id,confidence\na,0.9", "y_prob\n0.9\n\"\"\n0.2"] {
        assert!(read(text, known).is_err(), "{text}");
    }
}
