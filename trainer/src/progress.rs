//! Progress on standard error: a bar in a terminal, and an occasional line in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{prefix:28} {wide_bar:.blue/dim} {percent:>3}%  {eta:>3} left  {msg}";
const LOG_INTERVAL: Duration = Duration::from_secs(20);

pub(crate) struct Progress {
    bar: ProgressBar,
    last_logged: Instant,
}

impl Progress {
    pub(crate) fn new(task: &str, total: usize) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.progress_chars("━╸─"))
            .with_prefix(task.to_owned())
            .with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            last_logged: Instant::now(),
        }
    }

    pub(crate) fn advance(&mut self, amount: usize) {
        self.bar.inc(amount as u64);
        if self.bar.is_hidden() && self.last_logged.elapsed() > LOG_INTERVAL {
            self.last_logged = Instant::now();
            eprintln!(
                "{:28} {} left",
                self.bar.prefix(),
                HumanDuration(self.bar.eta())
            );
        }
    }

    /// One more batch of a fit is finished.
    pub(crate) fn step(&mut self, done: usize, steps: usize, loss: f32) {
        self.bar.set_length(steps as u64);
        self.bar.set_message(format!("loss {loss:.3}"));
        self.advance(done - self.bar.position() as usize);
    }

    pub(crate) fn finish(self) {
        self.bar.finish_and_clear();
        eprintln!(
            "{:28} done in {:.1} s",
            self.bar.prefix(),
            self.bar.elapsed().as_secs_f64()
        );
    }
}
