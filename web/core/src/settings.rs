//! An address's settings, checked against one run.

use std::ops::RangeInclusive;
use std::str::FromStr;

use candor_calibration::calibrators::Temperature;
use candor_calibration::cascade::{Cascade, Consensus, Score};
use candor_calibration::metrics::BinCount;
use candor_calibration::probability::Fraction;
use candor_images::corruption::{Corruption, Distortion};

use crate::address::{Address, View};
use crate::choices::{Detail, Side, Subject};
use crate::key;
use crate::lessons::Lesson;
use crate::record::Record;

pub const BIN_COUNTS: RangeInclusive<usize> = 1..=30;
pub const TEMPERATURES: RangeInclusive<f64> = 0.25..=5.0;
/// Each with its name in an address, and its title.
pub const SCORES: [(Score, &str, &str); 2] = [
    (
        Score::OneMinusP,
        "one-minus-p",
        "How far it is from 100% sure",
    ),
    (Score::Paper, "paper", "How far from 0% or 100% sure"),
];
pub const CONSENSUS_RULES: [(Consensus, &str, &str); 2] = [
    (
        Consensus::MostConfident,
        "most-confident",
        "The member that is surest",
    ),
    (Consensus::Last, "last", "The last member"),
];

const DEFAULT_SAMPLE: usize = 200;
const DEFAULT_ACCEPTED: f64 = 0.8;

/// Positions count from 0 here, and from 1 in an address.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The one that answers photos, as a position among the record's methods.
    pub method: usize,
    pub example: Option<usize>,
    pub corruption: Corruption,
    /// Whether Try shows which parts of the photo the answer rests on.
    pub shows_heat: bool,
    /// How many test images Shift runs through the network.
    pub sample: usize,
    pub subjects: [Subject; 2],
    pub bins: BinCount,
    /// How many test images Lab looks at.
    pub images: usize,
    pub temperature: Temperature,
    /// Those that are averaged, in order. A run with heads has at least one here.
    pub heads: Vec<usize>,
    pub detail: Option<Detail>,
    /// The side whose images are shown, and its chosen bin.
    pub side: Side,
    pub bin: Option<usize>,
    pub accept: Fraction,
    pub cascade: Option<Cascade>,
    /// The cascade's members, in the order in which they are asked.
    pub order: Vec<usize>,
    /// The member whose histograms are asked for.
    pub member: Option<usize>,
    pub round: usize,
    /// Each `key=value` that this run has no use for. Its default stands in.
    pub refused: Vec<String>,
}

impl Settings {
    pub fn read(address: &Address, record: &Record) -> Self {
        let refused = Vec::new();
        let mut from = Reader { address, refused };
        let rows = record.labels.len();
        let bins = from.number(key::BINS, BIN_COUNTS);
        let bins: BinCount = bins
            .and_then(|bins| bins.try_into().ok())
            .unwrap_or(record.bins);
        let temperature = from.value(key::TEMPERATURE, |text| {
            text.parse()
                .ok()
                .filter(|value| record.has_logits && TEMPERATURES.contains(value))
        });
        let temperature = temperature.and_then(|value: f64| value.try_into().ok());
        let accept = from.number(key::ACCEPT, 0.0..=1.0);
        let members = record.chain.as_ref().map_or(0, |chain| chain.names.len());
        let heads = from.positions(key::HEADS, record.heads, |_| true);
        let heads = heads.map(|ticked| {
            (0..record.heads)
                .filter(|head| ticked.contains(head))
                .collect()
        });
        let subjects = from.subjects(record, temperature.is_some(), heads.is_some());
        let (bin, side) = (
            from.position(key::BIN, bins.get()),
            from.value(key::SIDE, |id| {
                Side::BOTH.into_iter().find(|side| side.key() == id)
            }),
        );
        let detail = from.value(key::SHOW, |id| {
            Detail::ALL.into_iter().find(|detail| detail.id() == id)
        });
        // A link that sets something in a closed tab opens that tab.
        let detail = detail
            .or(bin.map(|_| Detail::Bins))
            .or(accept.map(|_| Detail::Risk))
            .or(side.map(|_| Detail::Bins));
        for key in address
            .keys()
            .filter(|key| key::member_of(key).is_some_and(|member| member >= members))
        {
            from.value(key, |_| None::<()>);
        }
        Self {
            method: from.value(key::METHOD, |id| record.position(id)).unwrap_or(
                match address.view() {
                    View::Shift | View::Lesson(Lesson::Shift) => record.quick,
                    _ => record.recommended,
                },
            ),
            example: from.position(key::EXAMPLE, record.examples),
            corruption: from.corruption(),
            shows_heat: from.number(key::HEAT, 0..=1_usize) == Some(1),
            sample: from
                .number(key::SAMPLE, 1..=record.pictures)
                .unwrap_or(DEFAULT_SAMPLE.min(record.pictures)),
            subjects,
            bins,
            images: from.number(key::IMAGES, 1..=rows).unwrap_or(rows),
            temperature: temperature.unwrap_or(Temperature::NEUTRAL),
            heads: heads.unwrap_or_else(|| (0..record.heads).collect()),
            detail,
            side: side.unwrap_or(Side::Left),
            bin,
            accept: Fraction::try_from(accept.unwrap_or(DEFAULT_ACCEPTED)).expect("it is in range"),
            cascade: record
                .chain
                .as_ref()
                .map(|chain| from.cascade(&chain.rules)),
            order: from.order(record).unwrap_or_else(|| (0..members).collect()),
            member: from.position(key::MEMBER, members),
            round: from
                .position(key::ROUND, usize::from(u16::MAX))
                .unwrap_or(0),
            refused: from.refused,
        }
    }
}

struct Reader<'a> {
    address: &'a Address,
    refused: Vec<String>,
}

impl Reader<'_> {
    fn value<T>(&mut self, key: &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = self.address.get(key)?;
        let value = read(&text.to_lowercase());
        if value.is_none() {
            self.refused.push(format!("{key}={text}"));
        }
        value
    }

    fn number<T: FromStr + PartialOrd>(
        &mut self,
        key: &str,
        range: RangeInclusive<T>,
    ) -> Option<T> {
        self.value(key, |text| {
            text.parse().ok().filter(|value| range.contains(value))
        })
    }

    fn position(&mut self, key: &str, among: usize) -> Option<usize> {
        self.number(key, 1..=among).map(|number| number - 1)
    }

    fn named<T: Copy>(&mut self, key: &str, choices: [(T, &str, &str); 2]) -> Option<T> {
        self.value(key, |text| {
            Some(choices.iter().find(|choice| choice.1 == text)?.0)
        })
    }

    fn corruption(&mut self) -> Corruption {
        Distortion::ALL
            .into_iter()
            .fold(Corruption::default(), |so_far, distortion| {
                let level = self.number(key::of_distortion(distortion), distortion.levels());
                so_far.with(distortion, level.unwrap_or(0))
            })
    }

    /// A list such as `1,3`, if it `fits`.
    fn positions(
        &mut self,
        key: &str,
        among: usize,
        fits: impl Fn(&[usize]) -> bool,
    ) -> Option<Vec<usize>> {
        let position = |number: &str| {
            number
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&position| position < among)
        };
        self.value(key, |list| {
            list.split(',')
                .map(position)
                .collect::<Option<Vec<_>>>()
                .filter(|all| fits(all))
        })
    }

    fn order(&mut self, record: &Record) -> Option<Vec<usize>> {
        let chain = record.chain.as_ref().filter(|chain| chain.is_of_files);
        let members = chain.map_or(0, |chain| chain.names.len());
        self.positions(key::ORDER, members, |order| {
            order.len() == members && (0..members).all(|member| order.contains(&member))
        })
    }

    /// A temperature or a choice of heads that no side follows takes a side that the address leaves open.
    fn subjects(
        &mut self,
        record: &Record,
        has_temperature: bool,
        has_heads: bool,
    ) -> [Subject; 2] {
        let subject = |id: &str| Subject::all(record).find(|subject| subject.id(record) == id);
        let [left, right] = Side::BOTH.map(|side| self.value(side.key(), subject));
        let implied = [
            has_temperature.then_some(Subject::OwnTemperature),
            has_heads.then_some(Subject::OwnAverage),
        ];
        let mut implied = implied
            .into_iter()
            .filter(|own| ![left, right].contains(own))
            .flatten();
        let right = right
            .or_else(|| implied.next())
            .unwrap_or(Subject::Recorded(record.rival()));
        // Side A stays as it is when a visitor moves a slider and then chooses another B.
        let left = left.or_else(|| {
            implied
                .next()
                .filter(|_| self.address.get(key::RIGHT).is_none())
        });
        [left.unwrap_or(Subject::Recorded(0)), right]
    }

    fn cascade(&mut self, recorded: &Cascade) -> Cascade {
        let threshold = |(member, &recorded): (usize, &Fraction)| {
            let read = |text: &str| text.parse::<f64>().ok()?.try_into().ok();
            self.value(&key::of_threshold(member), read)
                .unwrap_or(recorded)
        };
        Cascade {
            thresholds: recorded
                .thresholds
                .iter()
                .enumerate()
                .map(threshold)
                .collect(),
            score: self.named(key::SCORE, SCORES).unwrap_or(recorded.score),
            consensus: self
                .named(key::CONSENSUS, CONSENSUS_RULES)
                .unwrap_or(recorded.consensus),
        }
    }
}
