//! Users' file names, made short enough for a menu or a chart without coming to look alike.

const LONGEST: usize = 24;

/// Long names lose what they all start and end with, and then their middle. Any that are still alike get numbers.
pub fn shortened(names: &[&str]) -> Vec<String> {
    let names = Vec::from_iter(names.iter().map(|name| Vec::from_iter(name.chars())));
    let (start, end) = match &names[..] {
        [first, others @ ..]
            if others.iter().any(|name| name != first)
                && names.iter().any(|name| name.len() > LONGEST) =>
        {
            let start = shared(&names, |name, place| name.get(place).copied());
            (
                start,
                shared(&names, |name, place| {
                    name[start..].iter().rev().nth(place).copied()
                }),
            )
        }
        _ => (0, 0),
    };
    let short = |name: &Vec<char>| {
        let own = &name[start..name.len() - end];
        let dots = |cut: usize| if cut > 0 { "…" } else { "" };
        let own = match own.len() > LONGEST {
            true => [
                &own[..LONGEST / 3],
                &['…'],
                &own[own.len() - 2 * LONGEST / 3..],
            ]
            .concat(),
            false => own.to_vec(),
        };
        format!("{}{}{}", dots(start), String::from_iter(own), dots(end))
    };
    let all = Vec::from_iter(names.iter().map(short));
    let numbered = |(number, name): (usize, &String)| match all
        .iter()
        .filter(|&other| other == name)
        .count()
    {
        1 => name.clone(),
        _ => format!("{name} ({number})"),
    };
    (1..).zip(&all).map(numbered).collect()
}

/// How many characters all the names share, in whole words. `at` counts from one of their ends.
fn shared(names: &[Vec<char>], at: impl Fn(&[char], usize) -> Option<char>) -> usize {
    let first = |place| at(&names[0], place);
    let same = (0..).take_while(|&place| {
        first(place).is_some() && names.iter().all(|name| at(name, place) == first(place))
    });
    let breaks = same.filter(|&place| first(place).is_some_and(|c| !c.is_alphanumeric()));
    breaks.last().map_or(0, |place| place + 1)
}
