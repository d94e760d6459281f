use candor_page_core::first_look::FirstLook;

fn look(classes: &[&[f32]]) -> Option<FirstLook> {
    let shots = |class: &&[f32]| Vec::from_iter(class.iter().map(|&value| vec![value]));
    FirstLook::of_features(&Vec::from_iter(classes.iter().map(shots)))
}

#[test]
fn a_shot_is_judged_without_its_own_pull_on_its_class() {
    // With itself, 6 is 4 from its class's mean and 5 from the other's. Without, it is 6 from its own.
    let found = look(&[&[0.0, 0.0, 6.0], &[10.0, 11.0, 12.0]]);
    assert_eq!(found, Some(FirstLook { right: 5, shots: 6 }));
    assert_eq!(look(&[&[0.0, 1.0, 2.0]]), None);
}
