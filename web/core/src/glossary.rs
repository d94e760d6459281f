//! The terms that explain themselves on the page, and where they stand in a text.

macro_rules! terms {
    ($($term:ident: $name:literal, [$($spelling:literal),*], $meaning:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Term { $($term),* }

        impl Term {
            const ALL: &[Self] = &[$(Self::$term),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$term => $name),* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$term => $meaning),* }
            }

            /// The words that are marked wherever they stand, in lower case.
            fn spellings(self) -> &'static [&'static str] {
                match self { $(Self::$term => &[$($spelling),*]),* }
            }
        }
    };
}

terms! {
    Assessor: "Assessor", ["assessor"],
        "A small second model. It has watched the network answer other images, and has learned when such an answer is right. It corrects the confidence, and changes no answer.";
    Bin: "Bin", ["bin", "bins"],
        "A group of answers that were about equally sure, such as all those from 80% to 90%. Each bar of a chart is one bin.";
    Calibrated: "Calibrated", ["calibrated", "calibration"],
        "A model is calibrated if it is right as often as it says: of all its answers that are 80% sure, 80% are right.";
    Cascade: "Cascade", ["cascade"],
        "A row of models, called its members. The first answers if it is sure enough, and otherwise passes the image on to the next.";
    Cifar: "CIFAR-10 and CIFAR-100", ["cifar-10", "cifar-100"],
        "Two public collections of tiny photos, each 32 by 32 pixels, that researchers test their models on. One shows 10 kinds of animal and vehicle, and the other 100 kinds of thing.";
    Class: "Class", [],
        "One of the kinds of thing that a model tells apart, such as cat or truck. It has no other answers to give.";
    Confidence: "Confidence", [],
        "How sure a model says it is: the chance that it gives its own answer of being right. The raw one comes straight from the network, with no correction.";
    Decision: "Accepted, or for review", [],
        "An answer is accepted if the model is sure enough of it, and otherwise a person should review it. The line between them is drawn so that, with 95% confidence, at most a chosen share of accepted answers are wrong. That is its error bound. It holds only for images of its own classes that are like its test images, which Candor cannot check for your photo.";
    Diagram: "Reliability diagram", ["reliability diagram"],
        "Answers are sorted by how sure they were, and each bar shows how many of them were right. If the model is right as often as it says, its bars end on the dashed line.";
    Ece: "Average gap", ["ece"],
        "The average distance between how sure the model was and how often it was right. Smaller is better. Experts call it the expected calibration error, or ECE.";
    Head: "Head", ["head", "heads"],
        "A network's last layer, which turns what the network has noticed into an answer. One network can carry several. Where they disagree, the image is a hard one.";
    HeldOut: "Held-out photos", ["held-out", "cross-validation"],
        "A model is tested only on photos that it did not learn from. With few photos it takes five rounds, which experts call folds: each learns from four fifths, and is tested on the fifth that was held out. That is cross-validation.";
    Interval: "95% interval", ["95% interval", "95% intervals"],
        "Other test images would give a slightly different figure. A range that is made this way holds the true one 95 times in 100.";
    Loss: "Loss", ["loss", "losses"],
        "The penalty that training tries to make small. It is low for an answer that is sure and right, and very high for one that is sure and wrong.";
    NoiseFloor: "Gap by luck", [],
        "Even a perfectly calibrated model shows a gap on a test, just as a fair die seldom gives exactly one six in six throws. This is the usual size of that gap, and luck passes the larger figure only 1 time in 20. Experts call it the noise floor.";
    Set: "Conformal set", ["conformal set"],
        "A shortlist of answers. It is made just long enough to hold the right one for a chosen share of images like the test images.";
    Temperature: "Temperature", ["temperature"],
        "One number that divides all of a network's scores. Above 1 it makes every answer less sure, and below 1 more. It changes no answer.";
}

/// A text in pieces, each with the term that it spells, if any. A term is marked only where it first stands.
pub fn pieces(text: &str) -> Vec<(&str, Option<Term>)> {
    // Only ASCII changes, so that positions stay the same.
    let (lower, mut pieces, mut done) = (text.to_ascii_lowercase(), Vec::new(), 0);
    let is_in_a_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    for (start, _) in text
        .char_indices()
        .filter(|&(start, _)| !text[..start].ends_with(is_in_a_word))
    {
        let is_here = |spelling: &&&str| {
            lower[start..]
                .strip_prefix(**spelling)
                .is_some_and(|rest| !rest.starts_with(is_in_a_word))
        };
        let mut unmarked = Term::ALL
            .iter()
            .filter(|&&term| start >= done && pieces.iter().all(|&(_, other)| other != Some(term)));
        if let Some((&term, spelling)) =
            unmarked.find_map(|term| Some((term, term.spellings().iter().find(is_here)?)))
        {
            pieces.push((&text[done..start], None));
            done = start + spelling.len();
            pieces.push((&text[start..done], Some(term)));
        }
    }
    pieces.push((&text[done..], None));
    pieces
}
