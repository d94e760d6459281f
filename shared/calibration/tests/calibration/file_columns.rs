//! Which column is which, in tables as R, pandas and people save them.

use candor_calibration::calibrators::Calibrator;
use candor_calibration::files::{PredictionFile, ReadOptions, ScoreKind};
use candor_calibration::metrics::{BinCount, Scorecard};

use crate::files::{assert_refused, read};
use candor_test_support::{assert_close, labelled};

/// ` / ` separates lines.
fn table(text: &str) -> String {
    text.replace(" / ", "\n")
}

fn read_with(text: &str, set: impl FnOnce(&mut ReadOptions)) -> Result<PredictionFile, String> {
    let mut options = ReadOptions::default();
    set(&mut options);
    PredictionFile::read_with(table(text).as_bytes(), &options).map_err(|error| error.to_string())
}

/// Each row's confidence in percent, negative where the answer is wrong.
fn outcomes(file: &PredictionFile) -> Vec<i32> {
    let rows = file.rows.iter().zip(file.true_labels().unwrap());
    let sign = |is_right: bool| if is_right { 100.0 } else { -100.0 };
    rows.map(|(row, &label)| {
        (row.answer.confidence.get() * sign(row.answer.class == label)).round() as i32
    })
    .collect()
}

#[test]
fn the_score_columns_match_the_labels_or_sum_to_one_and_the_others_are_named() {
    for (text, unused) in [
        (
            "rownames,truth,Class1,Class2,predicted / 1,Class1,.9,.1,Class1 / 2,Class2,.2,.8,Class2 / 3,Class2,.6,.4,Class1",
            "",
        ),
        (
            "PassengerId,label,0,1 / 892,0,.9,.1 / 893,1,.2,.8 / 894,1,.6,.4",
            "",
        ),
        (
            "age,target,prediction_label,prediction_score / 61,0,0,.9 / 35,1,1,.8 / 50,1,0,.6",
            "age",
        ),
        (
            "label,class_1_prob,class_0_prob / 0,.1,.9 / 1,.8,.2 / 1,.4,.6",
            "",
        ),
        (
            "label,class1prob,class0prob / 0,.1,.9 / 1,.8,.2 / 1,.4,.6",
            "",
        ),
        ("label,prob_pos,prob_neg / 0,.1,.9 / 1,.8,.2 / 1,.4,.6", ""),
        (
            ".pred_class,.pred_cat,.pred_dog,truth / cat,.9,.1,cat / dog,.2,.8,dog / cat,.6,.4,dog",
            "",
        ),
        (
            "label,cat_prob,dog_prob,max_loss / cat,.9,.1,.1 / dog,.2,.8,.2 / dog,.6,.4,.9",
            "max_loss",
        ),
        (
            "obs,pred,cat,dog,Resample / cat,cat,.9,.1,Fold1 / dog,dog,.2,.8,Fold1 / dog,cat,.6,.4,Fold2",
            "Resample",
        ),
        (
            "obs,sea.lion,dog / sea lion,.9,.1 / dog,.2,.8 / dog,.6,.4",
            "",
        ),
        (
            "true_class_name,pred_class_id,pred_class_name,pred_confidence / a,0,a,.9 / b,1,b,.8 / b,0,a,.6",
            "pred_class_id",
        ),
        (
            "label,loss,cat,dog,seconds / 0,.1,.9,.1,.003 / 1,.2,.2,.8,.004 / 1,.9,.6,.4,.003",
            "loss, seconds",
        ),
        (
            "label,cat,dog,is_wrong,remark / cat,.9,.1,0,fine / dog,.2,.8,0,fine / dog,.6,.4,1,dark",
            "is_wrong, remark",
        ),
        (
            "label,cat,dog,pred_cat,pred_dog / cat,1,0,.9,.1 / dog,0,1,.2,.8 / dog,0,1,.6,.4",
            "cat, dog",
        ),
        (
            "label,pca_0,pca_1,cat,dog / 0,3.5,-2.5,.9,.1 / 1,1.5,.2,.2,.8 / 1,-4.5,.2,.6,.4",
            "pca_0, pca_1",
        ),
        (
            "label,pred,label_prob,pred_score / a,a,.9,.9 / b,b,.8,.8 / b,a,.4,.6",
            "label_prob",
        ),
        (
            "Obs,reference_id,gt_class,pred,conf / 1,7,a,a,.9 / 2,8,b,b,.8 / 3,9,b,a,.6",
            "Obs, reference_id",
        ),
        ("label,prob_5mm,prob_10mm / 0,.9,.1 / 1,.2,.8 / 1,.6,.4", ""),
        ("label,prob_0,prob_1 / -1,.9,.1 / 1,.2,.8 / 1,.6,.4", ""),
        ("label,prob_1,prob_-1 / -1,.1,.9 / 1,.8,.2 / 1,.4,.6", ""),
        ("label,pred,confidence / -1,-1,.9 / 1,1,.8 / 1,-1,.6", ""),
        (
            "label,pred,confidence / caf\u{e9},cafe\u{301},.9 / tea,tea,.8 / tea,caf\u{e9},.6",
            "",
        ),
        (
            "file,label,confidence,decision,none_of_these,true_label / a,cat,.9,review,false,cat / b,dog,.8,review,false,dog / c,cat,.6,review,false,dog",
            "decision, none_of_these",
        ),
    ] {
        let file = read(table(text)).unwrap_or_else(|cause| panic!("{text}: {cause}"));
        assert_eq!(
            (outcomes(&file), file.classes.len()),
            (vec![90, 80, -60], 2),
            "{text}"
        );
        let note = file
            .notes
            .iter()
            .find_map(|note| note.strip_prefix("these columns are not used: "));
        assert_eq!(note.unwrap_or_default(), unused, "{text}");
    }
}

#[test]
fn a_class_that_no_row_has_keeps_its_column_and_an_id_is_carried_along() {
    let file = read(table(
        "PassengerId,label,cat,dog,eel / 7,cat,.9,.08,.02 / 8,dog,.2,.79,.01",
    ))
    .unwrap();
    assert_eq!(file.classes, ["cat", "dog", "eel"]);
    assert_eq!(file.ids[0].cells, ["7", "8"]);
    let unlabelled = read(table("file,cat_prob,dog_prob / a.png,.9,.1")).unwrap();
    assert_eq!(unlabelled.classes, ["cat", "dog"]);
}

#[test]
fn no_class_is_dropped_for_being_certain_for_winning_or_for_its_name() {
    for (text, classes, kind) in [
        ("label,a,b,c / 0,1,0,0 / 1,0,.6,.4 / 2,0,.3,.7", 3, None),
        (
            "label,grade 1,grade 2,normal / 0,.8,.1,.1 / 1,.1,.8,.1 / 2,.1,.1,.8",
            3,
            None,
        ),
        (
            "label,cat,dog,fox / cat,2.5,.1,.5 / dog,.1,.5,1.5 / dog,.1,.5,2.2",
            3,
            Some(ScoreKind::Logits),
        ),
    ] {
        assert_eq!(
            read_with(text, |options| options.kind = kind)
                .unwrap()
                .classes
                .len(),
            classes,
            "{text}"
        );
    }
    assert_refused(
        table("label,resnet_0,resnet_1,vit_0,vit_1 / 0,.9,.1,.8,.2 / 1,.3,.7,.4,.6"),
        "--score-columns",
    );
}

#[test]
fn the_users_order_overrules_yes_and_no() {
    let text = "label,prob_yes,prob_no / 0,.9,.1 / 1,.2,.8";
    assert_refused(table(text), "--score-columns");
    let file = read_with(text, |options| {
        options.score_columns = vec!["prob_yes".into(), "prob_no".into()]
    });
    assert_eq!(outcomes(&file.unwrap()), [90, 80]);
}

#[test]
fn an_image_is_named_by_all_of_its_columns_together() {
    let file = read(table(
        "id,path,file,label,pred,conf / 1,a,x,0,0,1 / 2,a,y,0,0,1 / 3,a,x,0,0,1",
    ))
    .unwrap();
    assert_eq!(
        file.firsts(),
        Some((vec!["path", "file"], vec![true, true, false]))
    );
}

#[test]
fn a_fold_is_no_images_id_and_a_row_that_is_resampled_is_a_copy() {
    let file = read(table(
        "id,.row,obs,pred,conf / Fold1,1,a,a,1 / Fold1,2,b,a,1 / Fold2,1,a,a,1",
    ))
    .unwrap();
    assert_eq!(file.firsts(), Some((vec![".row"], vec![true, true, false])));
}

#[test]
fn a_label_that_always_equals_the_answer_is_questioned() {
    let file = read(table(&format!(
        "class,species,cat,dog{}",
        " / cat,dog,.9,.1 / dog,dog,.2,.8".repeat(10)
    )));
    assert!(
        file.unwrap()
            .notes
            .iter()
            .any(|note| note.contains("--label-column"))
    );
}

#[test]
fn other_columns_are_no_logits_either() {
    let text = "age,label,cat,dog,eel,fare / 61,cat,2.5,0.3,-9.5,7.25 / 35,dog,0.1,1.5,-8.5,71.3";
    assert_refused(table(text), "list the classes' own with --score-columns");
    let file = read_with(text, |options| options.kind = Some(ScoreKind::Logits)).unwrap();
    assert_eq!((outcomes(&file), file.classes.len()), (vec![90, 80], 3));
    let named = read(table(
        "loss,label,cat_logit,dog_logit / .1,0,2.5,0.3 / .2,1,0.1,1.5",
    ))
    .unwrap();
    assert_eq!(outcomes(&named), [90, 80]);
}

#[test]
fn logits_are_not_advised_where_they_would_give_a_wrong_figure() {
    for text in [
        "label,guess,certainty,age / 0,0,.9,61 / 1,1,.8,35",
        "label,cat,dog / cat,90,10 / dog,20,80",
        "label,cat,dog / cat,.9,.7 / dog,.2,.3",
        "label,cat,dog / cat,.9,.1 / dog,.2,.8 / dog,.2,.8 / dog,2,.8",
    ] {
        let message = read(table(text)).unwrap_err();
        assert!(!message.contains("--logits"), "{text}: {message}");
    }
}

#[test]
fn flags_name_the_columns_and_the_refusal_shows_them() {
    let text = "Ergebnisse, Mai, Modell 2, neu / Art,Antwort,Sicherheit / a,a,.9 / b,b,.8 / b,a,.6";
    let plain = text.split_once(" / ").unwrap().1;
    for part in [
        "has: Art, Antwort, Sicherheit",
        "--label-column",
        "--confidence-column",
        "--score-columns",
    ] {
        assert_refused(table(plain), part);
    }
    let named = |confidence: &str| {
        read_with(text, |options| {
            options.label_column = Some("art".into());
            options.prediction_column = Some("Antwort".into());
            options.confidence_column = Some(confidence.into());
        })
    };
    assert_eq!(outcomes(&named("Sicherheit").unwrap()), [90, 80, -60]);
    assert!(named("Wert").unwrap_err().contains("no column named Wert"));
    assert!(named("Antwort").unwrap_err().contains("two roles"));
}

#[test]
fn columns_in_another_order_than_the_labels_are_not_matched_by_position() {
    let rows = " / 0,.1,.9 / 1,.8,.2 / 1,.4,.6".repeat(20);
    let text = format!("label,prob_spam,prob_ham{rows}");
    assert_refused(table(&text), "--score-columns");
    let file = read_with(&text, |options| {
        options.score_columns = vec!["prob_ham".into(), "prob_spam".into()]
    });
    assert_eq!(outcomes(&file.unwrap())[..3], [90, 80, -60]);
}

#[test]
fn rows_may_lack_a_label_only_where_that_is_allowed() {
    let text = "label,prob_0,prob_1 / 0,.9,.1 / -1,.5,.5 / 1,.2,.8 / ,.5,.5";
    assert_refused(
        table(text.rsplit_once(" / ").unwrap().0),
        "row 2: the true label `-1`",
    );
    let allow = |options: &mut ReadOptions| options.allows_missing_labels = true;
    let file = read_with(text, allow).unwrap();
    assert_eq!((file.rows.len(), &file.labels), (4, &None));
    assert_eq!(outcomes(&file.labelled_rows().unwrap()), [90, 80]);
    let without_the_column = read_with("prob_0,prob_1 / .9,.1", |options| {
        allow(options);
        options.label_column = Some("Art".into());
    });
    assert_eq!(without_the_column.unwrap().labels, None);
    let none = read_with("label,prob_0,prob_1 / -1,.9,.1 / -1,.2,.8", allow).unwrap();
    assert_eq!((none.labelled_rows(), none.labels), (None, None));
}

#[test]
fn a_rounding_error_above_one_is_read() {
    for text in [
        "label,prob_0,prob_1 / 0,1.0000000000000002,-1e-17",
        "label,pred,conf / 0,0,1.0000001",
    ] {
        assert_eq!(
            read(table(text)).unwrap().rows[0].answer.confidence.get(),
            1.0
        );
    }
}

#[test]
fn one_classs_probability_is_noticed_at_any_cut() {
    let doubts = |rows: &str| {
        read(table(&format!("y_true,y_pred,confidence{rows}")))
            .unwrap()
            .doubts()
    };
    assert!(
        doubts(" / 0,0,.02 / 0,0,.28 / 1,1,.35 / 1,1,.98")[0]
            .contains("under 0.35 exactly where the answer is `0`")
    );
    assert!(doubts(" / 0,0,.02 / 0,0,.65 / 1,1,.75")[0].contains("under 0.75"));
    assert!(doubts(" / 0,0,.98 / 0,0,.72 / 1,1,.35 / 1,1,.98").is_empty());
}

#[test]
fn a_logit_of_minus_infinity_stays_impossible_at_any_temperature() {
    let rows =
        "label,logit_a,logit_b,logit_c / a,30,0,-inf / a,30,0,-inf / a,30,0,-inf / b,30,0,-inf";
    // A row whose true class was ruled out says nothing about the temperature.
    for text in [rows.to_owned(), format!("{rows} / c,30,0,-inf")] {
        let file = read(table(&text)).unwrap();
        let labels = file.true_labels().unwrap();
        let (fitted, _) = Calibrator::Temperature
            .fit(&labelled(&file.rows, labels))
            .unwrap();
        assert_close(fitted.temperature().unwrap().get(), 30.0 / 3_f64.ln(), 1e-4);
        let scores = fitted.apply(&file.rows[0]).unwrap().scores.unwrap();
        assert_close(scores.probabilities().values()[1], 0.25, 1e-6);
        assert_eq!(scores.probabilities().values()[2], 0.0);
        let scorecard = Scorecard::new(&file.rows, labels, BinCount::default()).unwrap();
        assert!(scorecard.distribution.unwrap().nll < 12.0);
    }
}

#[test]
fn named_and_numbered_classes_line_up_where_the_labels_do() {
    let [named, numbered] = ["prob_a,prob_b,prob_c", "prob_0,prob_1,prob_2"].map(|headings| {
        read(table(&format!(
            "label,{headings} / 0,.8,.1,.1 / 2,.1,.7,.2"
        )))
        .unwrap()
    });
    for [ours, theirs] in [[&named, &numbered], [&numbered, &named]] {
        let answers = ours.answers_beside(theirs).unwrap();
        assert_eq!([answers[0].class, answers[1].class], [0, 1]);
    }
}

#[test]
fn other_formats_are_named_with_the_way_to_convert_them() {
    assert_refused(
        "{\"true_label\": \"b\", \"confidence\": 0.5}\n{\"true_label\": \"a\"}",
        "JSON Lines; convert it",
    );
    assert_refused("[\n {\"true_label\": \"b\"}]", "this is JSON; convert it");
    assert_refused(b"\x93NUMPY\x01\x00", "numpy.savez('predictions.npz'");
    for separator in [" ", ","] {
        assert_refused(
            table(
                &"0.0e+00|9.0e-01|1.0e-01 / "
                    .replace('|', separator)
                    .repeat(2),
            ),
            "numpy.savetxt",
        );
    }
}
