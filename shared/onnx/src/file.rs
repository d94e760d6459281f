//! An ONNX file: a graph, with its input, its outputs and its metadata.

use prost::Message;

use crate::flatten::Flattener;
use crate::{Element, Value, proto};

/// The first set with layer normalisation. Runtimes since 2022 have it.
const OPERATOR_SET: i64 = 17;
/// The version of the format that came with that set.
const IR_VERSION: i64 = 8;

/// The size of one axis of an input or an output.
#[derive(Clone, Copy)]
pub enum Dimension {
    Fixed(usize),
    /// Any size. Axes of the same name have the same size.
    Free(&'static str),
}

/// Describes an input or an output.
pub struct Port {
    pub name: &'static str,
    pub about: &'static str,
    pub element: Element,
    pub shape: Vec<Dimension>,
}

/// All that an ONNX file holds.
pub struct File {
    pub input: Port,
    pub outputs: Vec<(Port, Value)>,
    pub about: String,
    pub metadata: Vec<(&'static str, String)>,
}

/// A graph that is larger than protobuf allows.
#[derive(Debug, thiserror::Error)]
#[error("its networks take {} MB, and an ONNX file holds at most 2,147", .0 / 1_000_000)]
pub struct TooLarge(usize);

impl File {
    /// The same graph always gives the same bytes.
    pub fn encode(self) -> Result<Vec<u8>, TooLarge> {
        let mut graph = Flattener::graph(
            self.outputs
                .iter()
                .map(|(port, value)| (port.info(), value)),
        );
        (graph.name, graph.input) = ("candor".to_owned(), vec![self.input.info()]);
        let entry = |(key, value): (&str, String)| proto::Entry {
            key: key.to_owned(),
            value,
        };
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "Candor".to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            doc_string: self.about,
            graph,
            opset_import: vec![proto::OperatorSet {
                domain: String::new(),
                version: OPERATOR_SET,
            }],
            metadata_props: self.metadata.into_iter().map(entry).collect(),
        };
        match model.encoded_len() {
            bytes if i32::try_from(bytes).is_err() => Err(TooLarge(bytes)),
            _ => Ok(model.encode_to_vec()),
        }
    }
}

impl Port {
    fn info(&self) -> proto::ValueInfo {
        let dimension = |dimension: &Dimension| {
            let (dim_value, dim_param) = match *dimension {
                Dimension::Fixed(size) => (Some(size as i64), None),
                Dimension::Free(name) => (None, Some(name.to_owned())),
            };
            proto::Dimension {
                dim_value,
                dim_param,
            }
        };
        let tensor_type = proto::TensorType {
            elem_type: self.element as i32,
            shape: Some(proto::Shape {
                dim: self.shape.iter().map(dimension).collect(),
            }),
        };
        proto::ValueInfo {
            name: self.name.to_owned(),
            r#type: Some(proto::Type { tensor_type }),
            doc_string: self.about.to_owned(),
        }
    }
}
