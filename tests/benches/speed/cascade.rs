//! `predict` with TrashNet's cascade, beside its last member alone.

use std::path::Path;
use std::time::Instant;

use crate::candor::{predict, shared_run, succeed};
use crate::{ROUNDS, report};

pub(crate) fn compare(trashnet: &Path) {
    let run = shared_run("trashnet", &[Path::new("--data"), trashnet]);
    let splits = csv::Reader::from_path(run.join("splits.csv")).unwrap();
    let rows = splits.into_records().map(Result::unwrap);
    let photos = Vec::from_iter(
        rows.filter(|row| &row[2] == "test")
            .map(|row| row[0].to_owned()),
    );
    let speed = |method: &str| {
        let start = Instant::now();
        succeed(predict(&run).args(["--method", method]).args(&photos));
        photos.len() as f64 / start.elapsed().as_secs_f64()
    };
    let rounds = (0..ROUNDS).map(|_| ["cascade", "member-2"].map(speed));
    report("predict with the cascade, to its last member alone", rounds);
}
