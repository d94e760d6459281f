//! Reads a photo's date from the names of its folders.

/// The date of the first folders of `path` that name one, with the year first: 2026-03-01, 2026-03, 2026-W09 or 2026.
///
/// The parts may be folders of their own, or follow one another with any mark between them or none.
pub(super) fn of_path(path: &str) -> Option<String> {
    let folders = path.rsplit_once('/')?.0;
    let mut starts = folders
        .char_indices()
        .filter(|&(at, _)| !folders[..at].ends_with(|c: char| c.is_ascii_digit()));
    starts.find_map(|(at, _)| {
        // Beside other words or numbers, a year alone may be anything.
        let is_whole =
            |date: &String| date.len() > 4 || folders.split('/').any(|folder| folder == date);
        leading(&folders[at..]).filter(is_whole)
    })
}

fn leading(text: &str) -> Option<String> {
    let mut numbers = text.split(['-', '_', '.', ' ', '/']);
    let first = numbers.next()?;
    let digits =
        |text: &str| text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let parts = match digits(first) {
        4 => [first].into_iter().chain(numbers).take(3).collect(),
        6 => vec![&first[..4], &first[4..6]],
        8 => vec![&first[..4], &first[4..6], &first[6..8]],
        _ => return None,
    };
    let number = |part: usize, most: u32| {
        let text = parts.get(part)?;
        let text = if part == 1 {
            text.trim_start_matches(['W', 'w'])
        } else {
            text
        };
        text[..digits(text)]
            .parse()
            .ok()
            .filter(|number| (1..=most).contains(number))
    };
    let year = number(0, 2099).filter(|&year| year >= 1970)?;
    if parts
        .get(1)
        .is_some_and(|part| part.starts_with(['W', 'w']))
        && let Some(week) = number(1, 53)
    {
        return Some(format!("{year}-W{week:02}"));
    }
    match (number(1, 12), number(2, 31)) {
        (Some(month), Some(day)) => Some(format!("{year}-{month:02}-{day:02}")),
        (Some(month), None) => Some(format!("{year}-{month:02}")),
        (None, _) => Some(year.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::of_path;

    #[test]
    fn a_date_is_read_only_with_its_year_first() {
        for (path, date) in [
            ("2026-03-01/a.jpg", Some("2026-03-01")),
            ("line 2/2026_3_1 night/cam/a.jpg", Some("2026-03-01")),
            ("2026/03/01/a.jpg", Some("2026-03-01")),
            ("scans-20260301/a.jpg", Some("2026-03-01")),
            ("202603/a.jpg", Some("2026-03")),
            ("2026-03/glass/a.jpg", Some("2026-03")),
            ("2026-W9/a.jpg", Some("2026-W09")),
            ("2026/wood/a.jpg", Some("2026")),
            ("2026-03-01.jpg", None),
            ("01.03.2026/a.jpg", None),
            ("12026-03/a.jpg", None),
            ("3000-01/a.jpg", None),
            ("2026-13/a.jpg", None),
            ("été/a.jpg", None),
        ] {
            assert_eq!(of_path(path).as_deref(), date, "{path}");
        }
    }
}
