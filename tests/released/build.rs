//! Unpacks `tests.tar`, which holds `shared/tests/shared` as it was released at commit d014079.

use std::error::Error;
use std::fs::{self, File};
use std::io::read_to_string;
use std::path::Path;

/// These tests are compiled, but not run.
const NOT_RUN: [&str; 8] = [
    // They expect results that have since been corrected.
    "finds_the_temperature_that_matches_the_accuracy",
    "a_bad_file_gets_its_row_and_cause",
    // They would pass without their data. Today's versions of them run where the data is.
    "ordinary_files_have_pillows_size_and_colours",
    "every_figure_matches",
    "temperature_scaling_and_isotonic_regression_match",
    "over_random_halvings_the_assessor_keeps_up_with_temperature_scaling",
    "cascades_match",
    "over_random_halvings_the_recommended_cascade_matches_the_larger_model_at_half_its_cost",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=tests.tar");
    let out = std::env::var("OUT_DIR")?;
    for file in tar::Archive::new(File::open("tests.tar")?).entries()? {
        let file = file?;
        let path = Path::new(&out).join(file.path()?);
        // An included file may not set attributes of the whole crate.
        let mut source = read_to_string(file)?.replace("#![allow", "// #![allow");
        for name in NOT_RUN {
            let [test, function] =
                ["test", "allow(dead_code)"].map(|attribute| format!("#[{attribute}]\nfn {name}("));
            source = source.replace(&test, &function);
        }
        fs::write(path, source)?;
    }
    Ok(())
}
