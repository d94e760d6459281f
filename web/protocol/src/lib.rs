//! The messages between the page and its worker. The worker gives one reply to each request, perhaps after some progress.

pub mod predictions;
pub mod reviewing;
pub mod teaching;

use candor_bundle::architecture::Parts;
use candor_bundle::outputs::Outputs;
use candor_images::corruption::Corruption;
use candor_images::decode::Levels;
use candor_images::sheets::Sheets;
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf;

use predictions::ReadFiles;
use reviewing::{Findings, Packing, Review, SortedFile, Watching};
use teaching::{Archives, Course, Progress, Renaming, Sample, Taught};

#[derive(Serialize, Deserialize)]
pub enum Request {
    Load(Networks, Preference),
    /// Opens a picture into squares of this side. It needs no model.
    Open(Picture, u32, Levels),
    /// One or more squares. Each one's noise is drawn with the next number from `first_seed` on.
    Classify {
        squares: Vec<Square>,
        corruption: Corruption,
        first_seed: u64,
        /// Whether to ask the later members too, if they are loaded.
        asks_all: bool,
    },
    /// Asks which parts of a square speak for a class. The reply is the network's view, with the other parts dimmed.
    Heat {
        square: Square,
        corruption: Corruption,
        member: usize,
        class: usize,
    },
    /// A file's contents, and its pixels if only the browser could decode it. Every member must be loaded.
    Sort(ByteBuf, Option<Picture>),
    /// The general encoder's file, which the two requests below need.
    LoadGeneral(#[serde(with = "serde_bytes")] Vec<u8>, Preference),
    Examine(Square),
    Teach(Course),
    /// Gives a class of a taught model its new name. It needs no model loaded, and neither do those below.
    Rename(Archives, Renaming),
    /// Turns a model's archive into an ONNX file.
    Export(ByteBuf),
    /// Gives the files in a model's archive, so that the page need not download the code for that.
    Unpack(ByteBuf),
    /// Each prediction file's name and contents, and the class that a lone column is for, if the visitor has said so.
    Read(Vec<(String, ByteBuf)>, Option<String>),
    /// Gives a review's CSV file.
    SaveReview(Review),
    Watch(Review, Watching),
    /// Gives the next bytes of an archive of sorted photos.
    Pack(Packing),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Picture {
    /// An image file's contents.
    File(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The contents of one of a bundle's sheets, which holds many squares.
    Sheet(#[serde(with = "serde_bytes")] Vec<u8>, Sheets),
    Pixels {
        width: u32,
        height: u32,
        #[serde(with = "serde_bytes")]
        rgba: Vec<u8>,
    },
}

/// The middle of a picture: RGB, at the data set's own size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Square(#[serde(with = "serde_bytes")] pub Vec<u8>);

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// Sent unasked, once. A request posted before it would be lost.
    Listening,
    Loaded(Backend),
    Opened(Vec<Square>),
    Classified(Vec<Classification>),
    Sorted(SortedFile),
    Watched(Findings),
    Examined(Sample),
    /// The reply itself is still to come.
    Progress(Progress),
    Taught(Taught),
    Renamed(Archives),
    Unpacked(Vec<(String, ByteBuf)>),
    Read(ReadFiles),
    NotRead(predictions::Refusal),
    /// A file or a part of one, or a heat map's pixels.
    Bytes(ByteBuf),
    /// The file is of a format that only the browser might read.
    Unsupported(String),
    /// The file is at fault, and the worker can go on.
    Unreadable(String),
    /// The worker cannot go on.
    Failed(String),
}

/// The contents of the bundle's files that the worker needs. It checks them, which would hold the page up.
#[derive(Clone, Serialize, Deserialize)]
pub struct Networks {
    #[serde(with = "serde_bytes")]
    pub manifest: Vec<u8>,
    /// The weight files, by their names.
    pub weights: Vec<(String, ByteBuf)>,
    /// Without them, only the first member and what reads its features are loaded.
    pub has_later_members: bool,
}

impl Networks {
    /// The parts that these weights are for.
    pub fn parts(&self) -> Parts {
        match self.has_later_members {
            true => Parts::ALL,
            false => Parts::FIRST_MEMBER,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Preference {
    /// WebGPU, unless it is missing, runs in software, or proves slower than the CPU.
    Fastest,
    /// WebGPU, even in software.
    WebGpu,
    Cpu(CpuReason),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Backend {
    WebGpu { software: bool },
    Cpu(CpuReason),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CpuReason {
    Requested,
    NoWebGpu,
    SoftwareOnly,
    /// Both were timed.
    Faster,
    WebGpuFailed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classification {
    pub outputs: Outputs,
    /// What the network saw: RGB, at the manifest's input size.
    #[serde(with = "serde_bytes")]
    pub view: Vec<u8>,
}

/// The numbers that these bytes hold, in little-endian f32.
pub fn floats(bytes: &[u8]) -> Vec<f32> {
    let (values, _) = bytes.as_chunks();
    values.iter().copied().map(f32::from_le_bytes).collect()
}
