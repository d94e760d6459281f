use std::fs;
use std::io::Cursor;

use candor_images::decode::{DecodeError, check_file_size, decode};
use candor_images::preprocessing::{Normalisation, Preprocessing};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage, imageops};

use candor_test_support::assert_close;

pub(crate) fn encode(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn noise(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([x * 37, y * 91, x * y].map(|value| value as u8))
    })
}

fn jpeg_with_exif(picture: &RgbImage, exif: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    encoder.encode_image(picture).unwrap();
    file
}

#[test]
fn exif_orientation_6_turns_the_picture_clockwise() {
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let left_is_white = RgbImage::from_fn(40, 30, |x, _| Rgb([if x < 16 { 255 } else { 0 }; 3]));
    let upright = decode(&jpeg_with_exif(&left_is_white, exif)).unwrap();
    assert_eq!(upright.dimensions(), (30, 40));
    assert!(upright[(25, 2)][0] > 240 && upright[(2, 37)][0] < 15);
}

#[test]
fn alpha_goes_over_white() {
    let picture = RgbaImage::from_fn(3, 1, |x, _| Rgba([0, 100, 255, [0, 51, 255][x as usize]]));
    let opaque = decode(&encode(picture, ImageFormat::Png)).unwrap();
    assert_eq!(
        opaque.into_raw(),
        [255, 255, 255, 204, 224, 255, 0, 100, 255]
    );
}

#[test]
fn half_a_file_is_refused_in_every_format() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Tiff, WebP};
    for format in [Bmp, Gif, Jpeg, Png, Tiff, WebP] {
        let file = encode(noise(64, 64), format);
        assert!(decode(&file).is_ok(), "{format:?}");
        assert!(decode(&file[..file.len() / 2]).is_err(), "{format:?}");
    }
}

#[test]
fn a_jpegs_end_is_not_confused_by_a_thumbnail_or_a_trailer() {
    let file = jpeg_with_exif(&noise(64, 64), &encode(noise(8, 8), ImageFormat::Jpeg));
    assert!(matches!(
        decode(&file[..file.len() - 200]),
        Err(DecodeError::CutOff)
    ));
    assert!(decode(&[&file[..], b"a motion photo's video \xFF\xDA"].concat()).is_ok());
}

#[test]
fn other_files_get_a_message_that_names_the_cause() {
    let mut huge = encode(noise(8, 8), ImageFormat::Bmp);
    huge[18..26].copy_from_slice(&[20_000_u32.to_le_bytes(); 2].concat());
    for (file, cause) in [
        (&b""[..], "empty"),
        (b"shopping list", "not a JPEG, PNG"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "cannot read HEIC"),
        (b"\0\0\0\x18ftypavif\0\0\0\0mif1avif", "cannot read AVIF"),
        (&huge, "20000 × 20000 pixels is more than the limit"),
    ] {
        let message = decode(file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(matches!(
        check_file_size(500_000_001),
        Err(DecodeError::TooManyBytes)
    ));
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_ordinary_files_have_pillows_size_and_colours() {
    let folder = candor_test_support::real("ordinary-images");
    let (mut section, mut files) = ("", 0);
    let sources = fs::read_to_string(folder.join("SOURCES.md")).unwrap();
    for line in sources.lines() {
        section = line.strip_prefix("## ").unwrap_or(section);
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        let ["", name, _, _, _, size, quadrants, ""] = cells[..] else {
            continue;
        };
        if !name.contains('.') {
            continue;
        }
        files += 1;
        let decoded = decode(&fs::read(folder.join(section).join(name)).unwrap());
        if let "heic/" | "avif/" = section {
            let message = decoded.unwrap_err().to_string();
            assert!(
                message.contains(&section[..4].to_uppercase()),
                "{name}: {message}"
            );
            continue;
        }
        let picture = decoded.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(
            format!("{}x{}", picture.width(), picture.height()),
            size,
            "{name}"
        );
        let (width, height) = (picture.width() / 2, picture.height() / 2);
        for (quadrant, colour) in (0..).zip(quadrants.split(' ')) {
            let part = imageops::crop_imm(
                &picture,
                quadrant % 2 * width,
                quadrant / 2 * height,
                width,
                height,
            )
            .to_image();
            for channel in 0..3 {
                let mean = part
                    .pixels()
                    .map(|pixel| f64::from(pixel[channel]))
                    .sum::<f64>()
                    / f64::from(width * height);
                let expected = u8::from_str_radix(&colour[2 * channel..][..2], 16).unwrap();
                assert!(
                    (mean - f64::from(expected)).abs() < 3.0,
                    "{name}, quadrant {quadrant}: {mean} for {expected}"
                );
            }
        }
    }
    assert_eq!(files, 35);
}

#[test]
fn the_view_is_the_central_square_shrunk_without_aliasing() {
    let stripes_between_red = RgbImage::from_fn(640, 320, |x, _| match x {
        160..480 => Rgb([255 * (x % 2) as u8; 3]),
        _ => Rgb([255, 0, 0]),
    });
    let view = Preprocessing::new(Normalisation::IMAGENET, 32, 96).view(&stripes_between_red);
    assert_eq!(view.dimensions(), (96, 96));
    assert!(view.iter().all(|value| (120..=135).contains(value)));
}

#[test]
fn the_input_is_normalised_with_channels_first() {
    let preprocessing = Preprocessing::new(Normalisation::IMAGENET, 2, 2);
    let input =
        preprocessing.input(&preprocessing.view(&RgbImage::from_pixel(1, 7, Rgb([255, 0, 51]))));
    let expected = [0.515 / 0.229, -0.456 / 0.224, -0.206 / 0.225];
    assert_eq!(input.len(), 12);
    for (position, value) in input.into_iter().enumerate() {
        assert_close(value.into(), expected[position / 4], 1e-5);
    }
}
