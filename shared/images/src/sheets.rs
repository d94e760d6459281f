//! The test images' pictures, side by side on square sheets, so that a site has few files.

use image::{RgbImage, imageops};
use serde::{Deserialize, Serialize};

const MAX_COLUMNS: u32 = 10;

/// The pictures are those of the evidence's first images, row by row, at the data set's own size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sheets {
    pub pictures: usize,
    /// Number of columns on each sheet, which has as many rows.
    pub columns: u32,
    pub files: Vec<String>,
}

/// Where a picture is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    pub file: &'a str,
    pub row: u32,
    pub column: u32,
}

impl Sheets {
    /// With no files yet. Large pictures get fewer to a sheet, so that each is quick to load.
    pub fn new(pictures: usize, side: u32) -> Self {
        Self {
            pictures,
            columns: (1024 / side).clamp(2, MAX_COLUMNS),
            files: Vec::new(),
        }
    }

    /// Number of pictures on a full sheet.
    pub fn per_sheet(&self) -> usize {
        (self.columns * self.columns) as usize
    }

    /// Where a test image's picture is, if it has one.
    pub fn place(&self, image: usize) -> Option<Place<'_>> {
        let (column, row) = self.cell(image % self.per_sheet());
        let file = self.files.get(image / self.per_sheet())?;
        (image < self.pictures).then_some(Place { file, row, column })
    }

    /// One sheet, of at most `per_sheet` squares with this side.
    pub fn paste(&self, squares: &[RgbImage], side: u32) -> RgbImage {
        let mut sheet = RgbImage::new(self.columns * side, self.columns * side);
        for (position, square) in squares.iter().enumerate() {
            let (column, row) = self.cell(position);
            imageops::replace(
                &mut sheet,
                square,
                (column * side).into(),
                (row * side).into(),
            );
        }
        sheet
    }

    /// Every square of one sheet, the blank ones too.
    pub fn cut(&self, sheet: &RgbImage) -> Vec<RgbImage> {
        let side = sheet.width() / self.columns;
        let square =
            |(column, row)| imageops::crop_imm(sheet, column * side, row * side, side, side);
        (0..self.per_sheet())
            .map(|position| square(self.cell(position)).to_image())
            .collect()
    }

    /// Whether its files can hold its number of pictures.
    pub fn is_valid(&self) -> bool {
        (2..=MAX_COLUMNS).contains(&self.columns)
            && self.pictures > 0
            && self.files.len() == self.pictures.div_ceil(self.per_sheet())
    }

    fn cell(&self, position: usize) -> (u32, u32) {
        (
            position as u32 % self.columns,
            position as u32 / self.columns,
        )
    }
}
