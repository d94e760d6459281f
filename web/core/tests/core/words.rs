use candor_page_core::glossary::{Term, pieces};
use candor_page_core::names::shortened;

#[test]
fn a_term_is_marked_once_and_only_as_a_whole_word() {
    let text = "Ärger ahead: the Heads of CIFAR-100, a cabin, and one head.";
    let pieces = pieces(text);
    assert_eq!(
        String::from_iter(pieces.iter().map(|(words, _)| *words)),
        text
    );
    let marked = Vec::from_iter(
        pieces
            .into_iter()
            .filter_map(|(words, term)| Some((words, term?))),
    );
    assert_eq!(marked, [("Heads", Term::Head), ("CIFAR-100", Term::Cifar)]);
}

#[test]
fn long_names_keep_what_tells_them_apart() {
    assert_eq!(
        shortened(&["small.csv", "large.csv"]),
        ["small.csv", "large.csv"]
    );
    let names = [
        "predictions_2026_resnet18_validation.csv",
        "predictions_2026_vit_validation.csv",
    ];
    assert_eq!(shortened(&names), ["…resnet18…", "…vit…"]);
    assert_eq!(shortened(&["a.csv", "a.csv"]), ["a.csv (1)", "a.csv (2)"]);
}
