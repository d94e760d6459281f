//! Asks a worker for a picture's squares, and says why there are none.

use candor_images::decode::check_file_size;
use candor_protocol::{Picture, Reply, Square};
use web_sys::File;

use crate::browser::{self, pixels};
use crate::worker::OUT_OF_TURN;

/// The message for a picture that crashed its worker.
pub(crate) const TOO_MUCH: &str = "this device could not process it; try a smaller copy";
/// The message for one of a bundle's own pictures that cannot be had.
pub(crate) const NO_PICTURE: &str =
    "one of the model's test pictures is missing or damaged; reload the page";

/// Why a request has no answer.
pub(crate) enum Refusal {
    /// Only the browser might read the picture.
    Unsupported(String),
    Unreadable(String),
    /// The model's status says why.
    NoModel,
}

impl Refusal {
    /// The refusal for a reply that is not the one that was asked for.
    pub(crate) fn of(reply: Reply) -> Self {
        match reply {
            Reply::Unsupported(cause) => Self::Unsupported(cause),
            Reply::Unreadable(cause) => Self::Unreadable(cause),
            _ => Self::Unreadable(OUT_OF_TURN.to_owned()),
        }
    }

    /// There is none where the model's status has said it already.
    pub(crate) fn cause(self) -> Option<String> {
        match self {
            Self::Unsupported(cause) | Self::Unreadable(cause) => Some(cause),
            Self::NoModel => None,
        }
    }
}

pub(crate) fn squares(reply: Reply) -> Result<Vec<Square>, Refusal> {
    match reply {
        Reply::Opened(squares) => Ok(squares),
        other => Err(Refusal::of(other)),
    }
}

/// The browser decodes only the formats that we cannot, such as AVIF.
pub(crate) async fn open_file<T>(
    file: &File,
    mut open: impl AsyncFnMut(Picture) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    check_file_size(file.size() as u64).map_err(|cause| Refusal::Unreadable(cause.to_string()))?;
    let contents = browser::read(file).await.map_err(Refusal::Unreadable)?;
    match open(Picture::File(contents)).await {
        Err(Refusal::Unsupported(advice)) => {
            let picture = pixels::decode(file).await;
            open(picture.or(Err(Refusal::Unsupported(advice)))?).await
        }
        opened => opened,
    }
}
