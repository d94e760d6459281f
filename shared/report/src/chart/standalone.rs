//! A chart as a file of its own, for slides and papers.

use super::STYLESHEET;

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
    let (name, colours) = declaration.trim().split_once(": light-dark(")?;
    Some((name, colours.split_once(',')?.0))
}
