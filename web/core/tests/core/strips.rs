use candor_page_core::strips::Strips;

#[test]
fn strips_give_the_mean_of_each_square() {
    let value = |x: u32, y: u32, channel: u32| (x * 7 + y * 13 + x * y + channel * 50) as u8;
    for (width, height, factor) in [(1, 1, 1), (3, 700, 1), (2051, 2049, 2)] {
        let mut strips = Strips::new(width, height);
        while let Some((top, rows)) = strips.wanted() {
            let pixels = (top..top + rows).flat_map(|y| {
                (0..width).flat_map(move |x| [0, 1, 2, 3].map(|channel| value(x, y, channel)))
            });
            strips.add(&Vec::from_iter(pixels));
        }
        let [columns, rows] = strips.size;
        assert_eq!(
            (columns, rows, strips.rgba.len() as u32),
            (width / factor, height / factor, 4 * columns * rows)
        );
        for position in (0..4 * columns * rows).step_by(97) {
            let (x, y) = (
                position / 4 % columns * factor,
                position / 4 / columns * factor,
            );
            let square = (0..factor * factor).map(|place| {
                f64::from(value(x + place % factor, y + place / factor, position % 4))
            });
            assert_eq!(
                f64::from(strips.rgba[position as usize]),
                (square.sum::<f64>() / f64::from(factor * factor)).round()
            );
        }
    }
}
