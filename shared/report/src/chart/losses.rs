//! A network's loss, epoch by epoch.

use maud::{Markup, html};

use super::lines::round_steps;
use super::{frame, x, x_tick, y, y_tick};
use candor_calibration::text::significant;

/// The loss on the training images, and on held-out ones. Both may still be short of `epochs`.
pub fn losses(curves: [&[f32]; 2], epochs: usize) -> Markup {
    let (step, steps) = round_steps(curves.concat().into_iter().fold(0.0, f32::max).into());
    let (epoch_step, epoch_steps) = round_steps(epochs as f64);
    let across = |epoch: f64| epoch / (epoch_step * f64::from(epoch_steps));
    let up = |loss: f64| loss / (step * f64::from(steps));
    let marks = html! {
        @for loss in (0..=steps).map(|tick| step * f64::from(tick)) { (y_tick(up(loss), &significant(loss))) }
        @for epoch in (0..=epoch_steps).map(|tick| epoch_step * f64::from(tick)) { (x_tick(across(epoch), y(0.0), &significant(epoch))) }
        @for (position, curve) in curves.iter().enumerate() {
            polyline.curve.second[position == 0] points={
                @for (epoch, &loss) in (1..).zip(*curve) { (x(across(f64::from(epoch)))) "," (y(up(loss.into()))) " " }
            } {}
        }
    };
    let caption = [
        (curves[1], "Unseen photos (solid)"),
        (curves[0], "Photos it learned from (dashed)"),
    ]
    .map(|(curve, name)| format!("{name}: {:.2}", curve.last().unwrap_or(&0.0)));
    let summary = format!(
        "The loss after each pass through the photos. {}.",
        caption.join(". ")
    );
    frame(
        &summary,
        ["Passes through the photos", "Loss"],
        y(0.0),
        &marks,
        &caption,
    )
}
