//! Takes in a large picture a few rows at a time and shrinks it, since a phone has no room for a canvas of its size.

/// A picture keeps at least this many pixels on its shorter side, which is several times what any network sees.
const LEAST_SIDE: u32 = 1024;
const STRIP_PIXELS: u32 = 1 << 20;

/// Each square of `factor` by `factor` pixels becomes its mean. The last few rows and columns may be left over.
pub struct Strips {
    factor: u32,
    width: u32,
    /// The shrunk picture's width and height.
    pub size: [u32; 2],
    /// Its rows so far.
    pub rgba: Vec<u8>,
}

impl Strips {
    /// The picture has at least one pixel.
    pub fn new(width: u32, height: u32) -> Self {
        let factor = (width.min(height) / LEAST_SIDE).max(1);
        Self {
            factor,
            width,
            size: [width / factor, height / factor],
            rgba: Vec::new(),
        }
    }

    /// The first row of the next strip, and its number of rows. There is none once the picture is whole.
    pub fn wanted(&self) -> Option<(u32, u32)> {
        let done = (self.rgba.len() / 4) as u32 / self.size[0];
        let rows = (STRIP_PIXELS / self.width / self.factor)
            .max(1)
            .min(self.size[1] - done);
        (rows > 0).then_some((done * self.factor, rows * self.factor))
    }

    pub fn add(&mut self, strip: &[u8]) {
        let (factor, width) = (self.factor as usize, self.width as usize);
        let area = self.factor * self.factor;
        for rows in strip.as_chunks::<4>().0.chunks(width * factor) {
            let mut sums = vec![[area / 2; 4]; self.size[0] as usize];
            for row in rows.chunks(width) {
                for (sum, pixels) in sums.iter_mut().zip(row.chunks(factor)) {
                    for pixel in pixels {
                        (0..4).for_each(|channel| sum[channel] += u32::from(pixel[channel]));
                    }
                }
            }
            self.rgba
                .extend(sums.as_flattened().iter().map(|sum| (sum / area) as u8));
        }
    }
}
