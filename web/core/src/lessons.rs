//! The guided steps: each one's words, and the settings that it starts from.

pub mod borrowing;

use crate::key::{self, OWN_AVERAGE, OWN_TEMPERATURE, TAUGHT};

/// A run of ours whose test answers come with the page, so that a lesson shows its effect on any site.
pub struct Shipped {
    /// Its name in an address, and its folder's under `lessons/`.
    pub id: &'static str,
    pub title: &'static str,
}

pub const SHIPPED: [Shipped; 4] = [
    Shipped {
        id: "cifar10-demo",
        title: "CIFAR-10, with two networks",
    },
    Shipped {
        id: "cifar10-default",
        title: "CIFAR-10",
    },
    Shipped {
        id: "cifar10-bagged",
        title: "CIFAR-10, with five varied heads",
    },
    Shipped {
        id: "cifar100-tuned",
        title: "CIFAR-100",
    },
];

/// Marks a shipped run's name in an address, apart from a site's own.
pub const SHIPPED_PREFIX: &str = "lessons.";

/// The runs that the lesson on cascades compares, each with the words on its button. Only the second pays.
pub const CASCADES: [(&str, &str); 2] = [
    ("lessons.cifar100-tuned", "Three members that are alike"),
    ("lessons.cifar10-demo", "A weak one, then a strong one"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lesson {
    Quiz,
    Diagram,
    Temperature,
    Noise,
    Heads,
    Cascade,
    Shift,
    Teach,
}

pub struct LessonPlan {
    pub id: &'static str,
    pub question: &'static str,
    /// What a student needs to know first.
    pub idea: &'static str,
    pub task: &'static str,
    pub(crate) presets: &'static [(&'static str, &'static str)],
}

impl Lesson {
    pub const ALL: [Self; 8] = [
        Self::Quiz,
        Self::Diagram,
        Self::Temperature,
        Self::Noise,
        Self::Heads,
        Self::Cascade,
        Self::Shift,
        Self::Teach,
    ];

    pub fn number(self) -> usize {
        self as usize + 1
    }

    pub fn plan(self) -> LessonPlan {
        match self {
            Self::Quiz => LessonPlan {
                id: "quiz",
                question: "Are you calibrated?",
                idea: "You are calibrated if, of all the times you say “70% sure”, you are right about 70% of the time.",
                task: "Name each picture, and say how sure you are. Then see your record beside the network's.",
                presets: &[],
            },
            Self::Diagram => LessonPlan {
                id: "diagram",
                question: "Does 90% sure mean 90% right?",
                idea: "Sort a network's answers into bins by how sure it was, and count how many were right. A bar that stops short of the dashed line was too sure.",
                task: "Click a bar to see its images. Then change the number of bins.",
                presets: &[(key::BINS, "10"), (key::BIN, "9")],
            },
            Self::Temperature => LessonPlan {
                id: "temperature",
                question: "Can one number mend it?",
                idea: "A network gives each possible answer a score. Dividing all the scores by a temperature above 1 makes every answer less sure.",
                task: "Move the temperature until the bars meet the dashed line. Does it change how often it is right?",
                presets: &[
                    (key::RUN, "lessons.cifar10-default"),
                    (key::RIGHT, OWN_TEMPERATURE),
                ],
            },
            Self::Noise => LessonPlan {
                id: "noise",
                question: "How many images does it take to tell?",
                idea: "Sixty throws of a fair die seldom give exactly ten sixes. Likewise, even a perfectly calibrated model shows some gaps, by luck.",
                task: "Both models stay as they are. Raise the number of test images from 100 to 10,000.",
                presets: &[
                    (key::RUN, "lessons.cifar100-tuned"),
                    (key::LEFT, "temperature"),
                    (key::RIGHT, "assessor"),
                    (key::IMAGES, "100"),
                ],
            },
            Self::Heads => LessonPlan {
                id: "heads",
                question: "Are five heads better than one?",
                idea: "A head is a network's last layer. This network has five, and each learned from its own random draw of the images, so they sometimes disagree.",
                task: "Tick more heads, so that their opinions are averaged. Watch B's average gap.",
                presets: &[
                    (key::RUN, "lessons.cifar10-bagged"),
                    (key::LEFT, "head-1"),
                    (key::RIGHT, OWN_AVERAGE),
                    (key::HEADS, "1"),
                ],
            },
            Self::Cascade => LessonPlan {
                id: "cascade",
                question: "Who should get the hard images?",
                idea: "In a cascade, a model answers if it is sure, and otherwise passes the image on. That pays if it is about as accurate as its best member, for less work.",
                task: "Move the first slider in each cascade. Which one pays?",
                presets: &[
                    (key::RUN, CASCADES[0].0),
                    (key::SCORE, "paper"),
                    ("threshold-1", "0.1"),
                ],
            },
            Self::Shift => LessonPlan {
                id: "shift",
                question: "Does calibration survive a bad camera?",
                idea: "A model is calibrated on one kind of image. When the images change, it may not notice.",
                task: "Test it on these grainy images. Then try blur, or darkness.",
                presets: &[(key::NOISE, "30"), (key::BINS, "5")],
            },
            Self::Teach => LessonPlan {
                id: "teach",
                question: "What does it learn from a few photos?",
                idea: "With few photos, a network learns each by heart, and grows very sure. Only photos that it did not learn from show how often it is right.",
                task: "Borrow some pictures, or add your own. Watch the two losses part. Then raise the temperature until the bars meet the dashed line.",
                presets: &[(key::RUN, TAUGHT), (key::RIGHT, OWN_TEMPERATURE)],
            },
        }
    }
}
