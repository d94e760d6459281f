//! From what a visitor brought to the squares that networks read.

use candor_images::decode::{Levels, decode, decode_with, from_pixels};
use candor_images::preprocessing::central_square;
use candor_protocol::{Picture, Reply, Square};

pub(crate) fn open(picture: Picture, side: u32, levels: Levels) -> Reply {
    let pictures = match picture {
        Picture::File(file) => decode_with(&file, levels).map(|picture| vec![picture]),
        Picture::Pixels {
            width,
            height,
            rgba,
        } => from_pixels(width, height, rgba).map(|picture| vec![picture]),
        Picture::Sheet(file, layout) => decode(&file).map(|sheet| layout.cut(&sheet)),
    };
    let square = |picture| Square(central_square(picture, side).into_raw());
    match &pictures {
        Ok(pictures) => Reply::Opened(pictures.iter().map(square).collect()),
        Err(cause) if cause.is_unsupported() => Reply::Unsupported(cause.to_string()),
        Err(cause) => Reply::Unreadable(cause.to_string()),
    }
}
