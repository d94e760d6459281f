//! How many right and wrong answers each bin holds.

use maud::{Markup, html};

use super::{frame, tidy, x, x_tick, y, y_tick};
use candor_calibration::metrics::Reliability;
use candor_calibration::text::count;

/// `quantity` names what `bins` was sorted by.
///
/// Counts are on a logarithmic axis, since a trained network puts nearly all of its training images in one bin.
pub fn histogram(bins: &Reliability, quantity: &str) -> Markup {
    let decades = bins.rows().ilog10() + 1;
    // The axis starts a little under 1, so that one image has a bar.
    let share = |images: u64| ((images as f64).log10() + 0.3).max(0.0) / (f64::from(decades) + 0.3);
    let edge = |index| bins.bin_count().edge(index);
    let marks = html! {
        @for decade in 0..=decades {
            @let label = format!("{}{}", 10_u32.pow(decade % 3), ["", "k", "M", "G"][decade as usize / 3 % 4]);
            (y_tick(share(10_u64.pow(decade)), &label))
        }
        @for tick in [0.0, 0.25, 0.5, 0.75, 1.0] { (x_tick(tick, y(0.0), &tick.to_string())) }
        @for (index, bin) in bins.bins() {
            @let (left, wrong) = (x(edge(index)) + 1.0, bin.count() - bin.correct());
            @let width = tidy((x(edge(index + 1)) - left - 1.0) / 2.0);
            g {
                title { (edge(index)) " to " (edge(index + 1)) ": " (count(bin.correct())) " right, " (count(wrong)) " wrong" }
                @for (class, images, left) in [("right", bin.correct(), left), ("wrong", wrong, left + width)] {
                    rect class=(class) x=(tidy(left)) y=(y(share(images))) width=(width) height=(tidy(y(0.0) - y(share(images)))) {}
                }
            }
        }
    };
    let summary = format!(
        "Histogram of the {} of {} images.",
        quantity.to_lowercase(),
        count(bins.rows())
    );
    frame(&summary, [quantity, "Images"], y(0.0), &marks, &[])
}
