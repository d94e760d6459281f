//! Formats that Candor does not read predictions from, each with the way to convert it.

use super::classes::number;

pub(super) fn of_bytes(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
            "this is one NumPy array (.npy); save the scores and the labels in one file with \
             numpy.savez('predictions.npz', logits=numpy.load('logits.npy'), labels=numpy.load('labels.npy')), \
             and write probabilities= for logits= if that is what they are"
        }
        [0x1f, 0x8b, ..] => "this is a gzip file; unpack it first",
        [b'P', b'A', b'R', b'1', ..] => {
            "this is a Parquet file; convert it to CSV with pandas.read_parquet(FILE).to_csv('predictions.csv', index=False)"
        }
        _ => return None,
    })
}

pub(super) fn of_text(text: &str) -> Option<&'static str> {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    let is_object_line = |line: &str| line.trim_end().ends_with('}');
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    Some(match (marks.next()?, marks.next()?) {
        ('{', '"') if is_object_line(first_line) => {
            "this is JSON Lines; convert it to CSV with pandas.read_json(FILE, lines=True).to_csv('predictions.csv', index=False), after spreading any list of scores into a column for each class, \
             or on the command line, if `candor predict --json` wrote it, use `candor evaluate` on labelled folders or add a column true_label to what `candor predict --csv` writes"
        }
        ('{', '"') | ('[', '{' | '[') => {
            "this is JSON; convert it to CSV with pandas.read_json(FILE).to_csv('predictions.csv', index=False)"
        }
        _ if is_only_numbers(text) => {
            "it has no header, only numbers, as numpy.savetxt writes them; name the columns in a first line, as with \
             numpy.savetxt(FILE, rows, delimiter=',', header='true_label,prob_0,prob_1'), or save the arrays with numpy.savez"
        }
        _ => return None,
    })
}

/// Whether the first lines hold nothing but numbers. A header of class numbers has no decimals.
fn is_only_numbers(text: &str) -> bool {
    let mut lines = text
        .split(['\r', '\n'])
        .filter(|line| !line.trim().is_empty());
    let is_numbers = |line: &str| {
        let cells = line.split([',', ';', '\t', '|', ' ']);
        let mut cells = cells.filter(|cell| !cell.is_empty());
        line.contains('.') && cells.all(|cell| number(cell).is_some())
    };
    lines.next().is_some_and(is_numbers) && lines.next().is_none_or(is_numbers)
}
