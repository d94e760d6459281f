//! Images from microscopes, scanners and cameras: 16 bits, and the kinds of TIFF.

use candor_images::decode::{DecodeError, Levels, Range, decode, decode_with, histogram};
use image::{ImageBuffer, ImageFormat, Luma, Rgb};

use crate::decoding::encode;

/// Every grey from 0 to 255, as `to` stores it in 16 bits.
fn ramp(to: fn(u16) -> u16, format: ImageFormat) -> Vec<u8> {
    encode(
        ImageBuffer::from_fn(256, 1, |x, _| Luma([to(x as u16)])),
        format,
    )
}

fn greys(file: &[u8], levels: Levels) -> Vec<u8> {
    decode_with(file, levels)
        .unwrap()
        .pixels()
        .map(|pixel| pixel[0])
        .collect()
}

#[test]
fn a_narrow_range_keeps_its_signal() {
    type Case = (fn(u16) -> u16, [u16; 2], usize);
    let cases: [Case; 4] = [
        (|grey| grey * 16, [0, 4095], 255),
        (|grey| grey * 4, [0, 1023], 255),
        (|grey| grey / 2 + 1030, [1028, 1159], 128),
        (|grey| grey * 257, [0, 65535], 256),
    ];
    for ((to, ends, shades), format) in cases
        .into_iter()
        .zip([ImageFormat::Png, ImageFormat::Tiff].into_iter().cycle())
    {
        let file = ramp(to, format);
        let range = histogram(&file).unwrap().range();
        assert_eq!(range.ends(), ends);
        for levels in [Levels::Fixed(range), Levels::OwnRange] {
            let mut found = greys(&file, levels);
            assert!(
                (0..=255)
                    .zip(&found)
                    .all(|(grey, found): (u8, _)| grey.abs_diff(*found) <= 5)
            );
            found.dedup();
            assert_eq!(found.len(), shades);
        }
    }
}

#[test]
fn one_scale_serves_dark_and_bright_images_and_a_hot_pixel_does_not_move_it() {
    let flat = |value: u16| {
        let pixel = |x, y| Rgb([if (x, y) == (9, 9) { u16::MAX } else { value }; 3]);
        encode(ImageBuffer::from_fn(64, 64, pixel), ImageFormat::Png)
    };
    let files = [0, 1024, 4095].map(flat);
    let counts = files.iter().map(|file| histogram(file).unwrap());
    let levels = Levels::Fixed(counts.reduce(|all, one| all.merge(&one)).unwrap().range());
    assert_eq!(
        files.each_ref().map(|file| greys(file, levels)[0]),
        [0, 64, 255]
    );
    assert_eq!(greys(&files[2], Levels::Fixed(Range::FULL))[0], 16);
    assert!(serde_json::from_str::<Range>(r#"{"black": 5, "white": 5}"#).is_err());
}

/// One uncompressed pixel of these samples, with further tags of 16-bit values.
fn tiff(samples: &[u8], [bits, count, photometric]: [u16; 3], more: &[(u16, &[u16])]) -> Vec<u8> {
    let (depths, length) = (vec![bits; count.into()], samples.len() as u16);
    let one = [
        (256, 1),
        (257, 1),
        (259, 1),
        (262, photometric),
        (273, 8),
        (277, count),
        (278, 1),
        (279, length),
    ];
    let mut tags = Vec::from_iter(one.map(|(tag, value)| (tag, vec![value])));
    tags.extend(
        more.iter()
            .map(|&(tag, values)| (tag, values.to_vec()))
            .chain([(258, depths)]),
    );
    tags.sort();
    let (mut data, mut entries) = (samples.to_vec(), Vec::new());
    data.resize(4, 0);
    for (tag, values) in &tags {
        let mut bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        if bytes.len() > 4 {
            let offset = 8 + data.len() as u32;
            data.append(&mut bytes);
            bytes.extend(offset.to_le_bytes());
        }
        bytes.resize(4, 0);
        entries.extend(
            [
                &tag.to_le_bytes()[..],
                &[3, 0],
                &(values.len() as u32).to_le_bytes(),
                &bytes,
            ]
            .concat(),
        );
    }
    let (directory, count) = (
        (8 + data.len() as u32).to_le_bytes(),
        (tags.len() as u16).to_le_bytes(),
    );
    [b"II*\0", &directory[..], &data, &count, &entries, &[0; 4]].concat()
}

#[test]
fn premultiplied_alpha_gives_pillows_colours() {
    let over_white = |alpha_kind| {
        decode(&tiff(
            &[100, 50, 0, 128],
            [8, 4, 2],
            &[(338, &[alpha_kind])],
        ))
        .unwrap()
        .into_raw()
    };
    assert_eq!(over_white(1), [227, 177, 127]);
    assert_eq!(over_white(2), [177, 152, 127]);
}

#[test]
fn a_tiff_that_cannot_be_read_is_named_with_the_way_to_convert_it() {
    for (file, name) in [
        (
            tiff(&[1], [8, 1, 3], &[(320, &[0; 768])]),
            "palette TIFF images; open it",
        ),
        (tiff(&[1, 2, 3], [8, 3, 6], &[(530, &[1, 1])]), "YCbCr TIFF"),
        (
            tiff(&[1, 2], [8, 2, 1], &[(338, &[2])]),
            "grey-with-alpha TIFF",
        ),
        (
            tiff(&[0; 4], [32, 1, 1], &[(339, &[3])]),
            "32-bit grey TIFF; save it as",
        ),
        (
            tiff(&[0; 2], [16, 1, 1], &[(339, &[2])]),
            "an unsigned 16-bit",
        ),
    ] {
        let error = decode(&file).unwrap_err();
        assert!(
            error.to_string().contains(name) && error.is_unsupported(),
            "{name}: {error}"
        );
    }
}

#[test]
fn a_raw_photos_thumbnail_is_not_taken_for_the_photo() {
    let with = |tags: &[(u16, &[u16])]| decode(&tiff(&[1, 2, 3], [8, 3, 2], tags));
    assert!(with(&[(254, &[0])]).is_ok());
    // A NEF marks its first picture as reduced, and a DNG has a version.
    for tag in [254, 50706] {
        assert!(matches!(with(&[(tag, &[1])]), Err(DecodeError::Raw)));
    }
}
