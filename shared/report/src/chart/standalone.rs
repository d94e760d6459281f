//! A chart as a file of its own, for slides and papers.

use maud::{Markup, PreEscaped, html};

use super::key::{Key, sample};
use super::{STYLESHEET, canvas};

const MARGIN: f64 = 10.0;
const LINE_HEIGHT: f64 = 17.0;
/// So many characters fit on a line, even in a wide font.
const LINE_LENGTH: usize = 48;
const MAX_FILE_NAME: usize = 100;

/// What a chart must say of itself once it has left the page.
#[derive(Clone, Debug, PartialEq)]
pub struct Caption {
    pub title: String,
    pub method: String,
    /// The data set's name, and what was done to its images.
    pub data: String,
    pub images: usize,
    /// Sentences to go under the chart.
    pub findings: Vec<String>,
    pub key: Key,
}

impl Caption {
    /// A name for the file, without its extension.
    pub fn file_name(&self) -> String {
        let words = format!("candor {} {} {}", self.title, self.method, self.data).to_lowercase();
        let words = words
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let name = Vec::from_iter(words).join("-");
        name[..name.floor_char_boundary(MAX_FILE_NAME)].to_owned()
    }

    /// The file of one of this module's charts, with the caption around it.
    pub fn around(&self, chart: &str) -> String {
        let images = candor_calibration::text::count(self.images);
        let about = [
            format!("Method: {}", self.method),
            format!("Data: {}", self.data),
            format!("Images: {images}"),
        ];
        let (title, about, findings) = (
            wrapped(std::slice::from_ref(&self.title)),
            wrapped(&about),
            wrapped(&self.findings),
        );
        let chart_top = baseline(0.0, title.len() + about.len());
        let chart_end = chart_top + height_of(chart);
        let key_top = baseline(chart_end, findings.len()) - MARGIN;
        let contents = html! {
            @for (line, words) in title.iter().chain(&about).enumerate() {
                text.axis.finding[line < title.len()] x=(MARGIN) y=(baseline(MARGIN / 2.0, line)) { (words) }
            }
            g transform={ "translate(4 " (chart_top) ")" } { (PreEscaped(chart)) }
            @for (line, words) in findings.iter().enumerate() { text.axis x=(MARGIN) y=(baseline(chart_end, line)) { (words) } }
            (self.key.lines(key_top))
        };
        let file =
            canvas(&self.title, baseline(key_top, self.key.0.len()), &contents).into_string();
        // XML forbids these, and a user's file name may hold one.
        standalone(&file.replace(|c: char| c.is_control(), " "))
    }
}

impl Key {
    /// One of this module's charts, with this key under it.
    pub fn under(self, chart: &str) -> String {
        let top = height_of(chart);
        canvas(
            "A chart with its key",
            baseline(top, self.0.len()),
            &html! { (PreEscaped(chart)) (self.lines(top)) },
        )
        .into_string()
    }

    fn lines(self, top: f64) -> Markup {
        html! {
            @for (line, (classes, meaning)) in self.0.iter().enumerate() {
                g transform={ "translate(" (MARGIN) " " (baseline(top, line)) ")" } { (sample(classes)) text x="20" { (meaning) } }
            }
        }
    }
}

fn baseline(top: f64, line: usize) -> f64 {
    top + LINE_HEIGHT * (line + 1) as f64
}

fn height_of(chart: &str) -> f64 {
    let value = chart
        .split_once(" height=\"")
        .and_then(|(_, rest)| rest.split_once('"'));
    value
        .and_then(|(height, _)| height.parse().ok())
        .unwrap_or_default()
}

/// SVG breaks no lines by itself.
fn wrapped(paragraphs: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in paragraphs {
        let mut rest = paragraph.as_str();
        while let Some((end, _)) = rest.char_indices().nth(LINE_LENGTH) {
            let (line, next) = rest.split_at(rest[..end].rfind(' ').map_or(end, |space| space + 1));
            lines.push(line.trim_end().to_owned());
            rest = next;
        }
        lines.push(rest.to_owned());
    }
    lines
}

/// With the light theme's colours written out, since few programs but browsers know CSS variables.
pub fn standalone(chart: &str) -> String {
    let rules = STYLESHEET
        .lines()
        .filter(|rule| rule.starts_with(".diagram "));
    let mut style = Vec::from_iter(rules).join("\n").replace(".diagram ", "");
    for (name, light) in STYLESHEET.lines().filter_map(light_colour) {
        style = style.replace(&format!("var({name})"), light);
    }
    let prelude = format!(
        r##"><style>text {{ font-family: sans-serif; }}
{style}</style><rect width="100%" height="100%" fill="#fff"/>"##
    );
    // Text in the opening tag is escaped, so the first `>` ends it.
    chart.replacen('>', &prelude, 1)
}

fn light_colour(declaration: &str) -> Option<(&str, &str)> {
    let (name, colours) = declaration.trim().split_once(": var(--light, ")?;
    Some((name, colours.split_once(')')?.0))
}
