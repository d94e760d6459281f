//! Tensors that remember how they are computed.

use std::array::from_fn;
use std::rc::Rc;

use half::f16;

use crate::proto::{Attribute, AttributeType, Tensor};

/// The type of a tensor's elements.
#[derive(Clone, Copy)]
pub enum Element {
    F32 = 1,
    U8 = 2,
    I8 = 3,
    I64 = 7,
    Bool = 9,
    F16 = 10,
}

/// What a constant can hold.
pub trait Number: Copy {
    const ELEMENT: Element;
    /// Its bytes, in little-endian order.
    fn bytes(self) -> impl IntoIterator<Item = u8>;
}

macro_rules! numbers {
    ($($number:ident $element:ident),*) => {$(
        impl Number for $number {
            const ELEMENT: Element = Element::$element;
            fn bytes(self) -> impl IntoIterator<Item = u8> {
                self.to_le_bytes()
            }
        }
    )*};
}
numbers!(f32 F32, f16 F16, i8 I8, i64 I64);

/// One tensor of a graph. It is cheap to clone.
#[derive(Clone)]
pub struct Value {
    pub(crate) source: Rc<Source>,
    /// Which of the source's outputs it is.
    pub(crate) output: usize,
}

pub(crate) enum Source {
    Input(&'static str),
    Constant(Tensor),
    Node {
        operator: Operator,
        inputs: Vec<Value>,
        outputs: usize,
        /// Set if it depends on no input, so that a runtime can compute it as it loads the file.
        is_constant: bool,
    },
    Choice {
        condition: Value,
        branches: [Vec<Value>; 2],
    },
}

/// One of ONNX's operators, with its attributes.
pub struct Operator {
    pub(crate) name: &'static str,
    pub(crate) attributes: Vec<Attribute>,
}

impl Operator {
    pub fn new(name: &'static str) -> Self {
        let attributes = Vec::new();
        Self { name, attributes }
    }

    pub fn int(mut self, name: &str, value: i64) -> Self {
        self.attributes.push(Attribute {
            i: Some(value),
            ..Attribute::new(name, AttributeType::Int)
        });
        self
    }

    pub fn ints(mut self, name: &str, values: &[usize]) -> Self {
        let ints = values.iter().map(|&value| value as i64).collect();
        self.attributes.push(Attribute {
            ints,
            ..Attribute::new(name, AttributeType::Ints)
        });
        self
    }

    pub fn float(mut self, name: &str, value: f32) -> Self {
        self.attributes.push(Attribute {
            f: Some(value),
            ..Attribute::new(name, AttributeType::Float)
        });
        self
    }

    /// Applies an operator that has one output.
    pub fn of(self, inputs: &[&Value]) -> Value {
        let [output] = self.all_of(inputs);
        output
    }

    /// Applies it, and gives each of its outputs.
    pub fn all_of<const N: usize>(self, inputs: &[&Value]) -> [Value; N] {
        Value::outputs(Source::Node {
            operator: self,
            inputs: inputs.iter().copied().cloned().collect(),
            outputs: N,
            is_constant: inputs.iter().all(|input| input.is_constant()),
        })
    }
}

impl Value {
    /// The file's input of this name.
    pub fn input(name: &'static str) -> Self {
        let [input] = Self::outputs(Source::Input(name));
        input
    }

    /// # Panics
    /// If the values do not fill the shape.
    pub fn constant<T: Number>(shape: &[usize], values: &[T]) -> Self {
        assert_eq!(shape.iter().product::<usize>(), values.len());
        let [constant] = Self::outputs(Source::Constant(Tensor {
            dims: shape.iter().map(|&size| size as i64).collect(),
            data_type: T::ELEMENT as i32,
            name: String::new(),
            raw_data: values.iter().flat_map(|value| value.bytes()).collect(),
        }));
        constant
    }

    /// A constant with one axis.
    pub fn list<T: Number>(values: &[T]) -> Self {
        Self::constant(&[values.len()], values)
    }

    /// Computes only one of two sets of f32 tensors. This value is the condition, and has one element.
    pub fn choose<const N: usize>(&self, if_true: [Self; N], if_false: [Self; N]) -> [Self; N] {
        Self::outputs(Source::Choice {
            condition: self.clone(),
            branches: [if_true.into(), if_false.into()],
        })
    }

    fn outputs<const N: usize>(source: Source) -> [Self; N] {
        let source = Rc::new(source);
        from_fn(|output| Self {
            source: source.clone(),
            output,
        })
    }

    fn is_constant(&self) -> bool {
        matches!(
            *self.source,
            Source::Constant(_)
                | Source::Node {
                    is_constant: true,
                    ..
                }
        )
    }
}

/// A number becomes an f32 scalar.
impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::constant(&[], &[number as f32])
    }
}

impl From<&Self> for Value {
    fn from(value: &Self) -> Self {
        value.clone()
    }
}
