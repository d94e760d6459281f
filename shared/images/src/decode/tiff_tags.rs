//! What a TIFF's tags say that the image decoder does not heed.

use std::io::Cursor;

use tiff::ColorType;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

use super::DecodeError;

const DNG_VERSION: Tag = Tag::Unknown(50706);
const SUB_IMAGES: Tag = Tag::SubIfd;
const PREMULTIPLIED_ALPHA: u16 = 1;
const PALETTE: u16 = 3;

pub(super) struct TiffTags {
    /// Raw files from cameras are TIFFs whose first picture is a small preview.
    pub(super) starts_with_thumbnail: bool,
    pub(super) is_premultiplied: bool,
    is_palette: bool,
    colour: Option<ColorType>,
}

impl TiffTags {
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        let mut tiff = Decoder::new(Cursor::new(bytes)).ok()?;
        let [is_dng, has_sub_images, has_maker] = [DNG_VERSION, SUB_IMAGES, Tag::Make]
            .map(|tag| matches!(tiff.find_tag(tag), Ok(Some(_))));
        let mut first = |tag| {
            tiff.find_tag_unsigned_vec::<u16>(tag)
                .ok()??
                .first()
                .copied()
        };
        let is_reduced = first(Tag::NewSubfileType).is_some_and(|flags| flags & 1 == 1);
        Some(Self {
            starts_with_thumbnail: is_dng || is_reduced || (has_sub_images && has_maker),
            is_premultiplied: first(Tag::ExtraSamples) == Some(PREMULTIPLIED_ALPHA),
            is_palette: first(Tag::PhotometricInterpretation) == Some(PALETTE),
            colour: tiff.colortype().ok(),
        })
    }

    /// Names the kind of TIFF, once the decoder has refused it.
    pub(super) fn refusal(&self) -> DecodeError {
        let kind = match self.colour {
            _ if self.is_palette => "palette",
            Some(ColorType::Gray(bits @ 9..)) => return DecodeError::GreyDepth(bits),
            Some(ColorType::YCbCr(_)) => "YCbCr",
            Some(ColorType::GrayA(_) | ColorType::Multiband { num_samples: 2, .. }) => {
                "grey-with-alpha"
            }
            Some(ColorType::Multiband { .. }) => "multi-channel",
            _ => "this kind of",
        };
        DecodeError::Unsupported(format!("{kind} TIFF"))
    }
}
