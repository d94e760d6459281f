//! The messages and fields of `onnx.proto` that we write. It is proto2, where a 0 that is left out means something else.

use prost::Message;

#[derive(Message)]
pub(crate) struct Model {
    #[prost(int64, required, tag = 1)]
    pub(crate) ir_version: i64,
    #[prost(string, tag = 2)]
    pub(crate) producer_name: String,
    #[prost(string, tag = 3)]
    pub(crate) producer_version: String,
    #[prost(string, tag = 6)]
    pub(crate) doc_string: String,
    #[prost(message, required, tag = 7)]
    pub(crate) graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub(crate) opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub(crate) metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub(crate) struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub(crate) domain: String,
    #[prost(int64, required, tag = 2)]
    pub(crate) version: i64,
}

#[derive(Message)]
pub(crate) struct Entry {
    #[prost(string, required, tag = 1)]
    pub(crate) key: String,
    #[prost(string, required, tag = 2)]
    pub(crate) value: String,
}

#[derive(Clone, Message)]
pub(crate) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub(crate) node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub(crate) name: String,
    #[prost(message, repeated, tag = 5)]
    pub(crate) initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub(crate) input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub(crate) output: Vec<ValueInfo>,
}

#[derive(Clone, Message)]
pub(crate) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub(crate) input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub(crate) output: Vec<String>,
    #[prost(string, tag = 4)]
    pub(crate) op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub(crate) attribute: Vec<Attribute>,
}

#[derive(Clone, Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = 1)]
    pub(crate) name: String,
    #[prost(float, optional, tag = 2)]
    pub(crate) f: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    pub(crate) i: Option<i64>,
    #[prost(message, optional, boxed, tag = 6)]
    pub(crate) g: Option<Box<Graph>>,
    #[prost(int64, repeated, packed = "false", tag = 8)]
    pub(crate) ints: Vec<i64>,
    #[prost(int32, tag = 20)]
    pub(crate) r#type: i32,
}

/// Says which of an attribute's fields is set.
pub(crate) enum AttributeType {
    Float = 1,
    Int = 2,
    Graph = 5,
    Ints = 7,
}

impl Attribute {
    pub(crate) fn new(name: &str, kind: AttributeType) -> Self {
        Self {
            name: name.to_owned(),
            r#type: kind as i32,
            ..Self::default()
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(crate) struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = 1)]
    pub(crate) dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub(crate) data_type: i32,
    #[prost(string, tag = 8)]
    pub(crate) name: String,
    #[prost(bytes = "vec", required, tag = 9)]
    pub(crate) raw_data: Vec<u8>,
}

#[derive(Clone, Message)]
pub(crate) struct ValueInfo {
    #[prost(string, tag = 1)]
    pub(crate) name: String,
    #[prost(message, optional, tag = 2)]
    pub(crate) r#type: Option<Type>,
    #[prost(string, tag = 3)]
    pub(crate) doc_string: String,
}

#[derive(Clone, Message)]
pub(crate) struct Type {
    #[prost(message, required, tag = 1)]
    pub(crate) tensor_type: TensorType,
}

#[derive(Clone, Message)]
pub(crate) struct TensorType {
    #[prost(int32, tag = 1)]
    pub(crate) elem_type: i32,
    #[prost(message, optional, tag = 2)]
    pub(crate) shape: Option<Shape>,
}

#[derive(Clone, Message)]
pub(crate) struct Shape {
    #[prost(message, repeated, tag = 1)]
    pub(crate) dim: Vec<Dimension>,
}

#[derive(Clone, Message)]
pub(crate) struct Dimension {
    #[prost(int64, optional, tag = 1)]
    pub(crate) dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    pub(crate) dim_param: Option<String>,
}
