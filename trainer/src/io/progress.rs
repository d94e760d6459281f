//! Progress on standard error: a bar in a terminal, and an occasional line in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{prefix:38} {wide_bar:.blue/dim} {percent:>3}%  {eta:>3} left  {msg}";
const LOG_INTERVAL: Duration = Duration::from_secs(20);

pub(crate) struct Progress {
    bar: ProgressBar,
    last_logged: Instant,
    is_silent: bool,
}

/// A line about a task, in the bars' columns.
pub(crate) fn say(task: &str, state: &str) {
    eprintln!("{task:38} {state}");
}

impl Progress {
    pub(crate) fn new(task: &str, total: usize) -> Self {
        Self::resumed(task, [0, total])
    }

    pub(crate) fn resumed(task: &str, [done, total]: [usize; 2]) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.progress_chars("━╸─"))
            .with_prefix(task.to_owned())
            .with_position(done as u64)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        bar.reset_eta();
        Self {
            bar,
            last_logged: Instant::now(),
            is_silent: false,
        }
    }

    /// For a part of a stream, whose end is unknown.
    pub(crate) fn silent() -> Self {
        Self {
            bar: ProgressBar::hidden(),
            last_logged: Instant::now(),
            is_silent: true,
        }
    }

    pub(crate) fn advance(&mut self, amount: usize) {
        self.bar.inc(amount as u64);
        if !self.is_silent && self.bar.is_hidden() && self.last_logged.elapsed() > LOG_INTERVAL {
            self.last_logged = Instant::now();
            let state = format!(
                "{} left  {}",
                HumanDuration(self.bar.eta()),
                self.bar.message()
            );
            say(&self.bar.prefix(), state.trim_end());
        }
    }

    /// One more batch of a fit is finished.
    pub(crate) fn step(&mut self, epoch: usize, loss: f32) {
        self.bar
            .set_message(format!("epoch {epoch}, loss {loss:.3}"));
        self.advance(1);
    }

    /// Clears the bar while `print` writes to the same terminal.
    pub(crate) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    /// A fit always leaves a line, and other tasks only if they were slow enough to notice.
    pub(crate) fn finish(self) {
        self.bar.finish_and_clear();
        let seconds = self.bar.elapsed().as_secs_f64();
        if !self.is_silent && (seconds >= 1.0 || !self.bar.message().is_empty()) {
            say(&self.bar.prefix(), &format!("done in {seconds:.1} s"));
        }
    }
}
