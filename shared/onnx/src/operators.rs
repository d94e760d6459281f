//! The common operators, as methods. They broadcast as NumPy's do, and each reduction keeps its axis.

use std::ops::{Add, Div, Mul, Sub};

use crate::{Element, Operator, Value};

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Into<Value>> $operator<T> for &Value {
            type Output = Value;
            fn $method(self, other: T) -> Value {
                Operator::new(stringify!($operator)).of(&[self, &other.into()])
            }
        }

        impl<T: Into<Value>> $operator<T> for Value {
            type Output = Value;
            fn $method(self, other: T) -> Value {
                (&self).$method(other)
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

macro_rules! methods {
    (unary: $($unary:ident $of_one:literal),*; binary: $($binary:ident $of_two:literal),*) => {
        impl Value {
            $(pub fn $unary(&self) -> Self {
                Operator::new($of_one).of(&[self])
            })*
            $(pub fn $binary(&self, other: impl Into<Self>) -> Self {
                Operator::new($of_two).of(&[self, &other.into()])
            })*
        }
    };
}
methods! {
    unary: abs "Abs", erf "Erf", exp "Exp", floor "Floor", ln "Log", negated "Not", relu "Relu", sigmoid "Sigmoid",
        softmax "Softmax", log_softmax "LogSoftmax", sqrt "Sqrt";
    binary: and "And", or "Or", equals "Equal", exceeds "Greater", reaches "GreaterOrEqual", matmul "MatMul", max "Max", min "Min"
}

impl Value {
    /// 1 less each element.
    pub fn complement(&self) -> Self {
        Self::from(1.0) - self
    }

    pub fn clamp(&self, least: f64, most: f64) -> Self {
        self.max(least).min(most)
    }

    /// Chooses between two numbers for each of these booleans.
    pub fn select(&self, if_true: impl Into<Self>, if_false: impl Into<Self>) -> Self {
        Operator::new("Where").of(&[self, &if_true.into(), &if_false.into()])
    }

    pub fn cast(&self, to: Element) -> Self {
        Operator::new("Cast").int("to", to as i64).of(&[self])
    }

    /// A size of 0 keeps that axis as it is, and one of −1 takes what is left.
    pub fn reshape(&self, shape: &[i64]) -> Self {
        Operator::new("Reshape").of(&[self, &Self::list(shape)])
    }

    pub fn permute(&self, axes: &[usize]) -> Self {
        Operator::new("Transpose").ints("perm", axes).of(&[self])
    }

    /// The size of one axis, as a list of one i64.
    pub fn size(&self, axis: usize) -> Self {
        Operator::new("Shape").of(&[self]).narrow(0, axis, 1)
    }

    /// So many entries of an axis, from `start` on.
    pub fn narrow(&self, axis: usize, start: usize, length: usize) -> Self {
        let [start, end, axis] =
            [start, start + length, axis].map(|bound| Self::list(&[bound as i64]));
        Operator::new("Slice").of(&[self, &start, &end, &axis])
    }

    /// The entries of the first axis at these positions.
    pub fn gather(&self, positions: &Self) -> Self {
        Operator::new("Gather").of(&[self, positions])
    }

    pub fn concat(parts: &[Self], axis: usize) -> Self {
        Operator::new("Concat")
            .int("axis", axis as i64)
            .of(&Vec::from_iter(parts))
    }

    pub fn sum(&self, axis: usize) -> Self {
        Operator::new("ReduceSum").of(&[self, &Self::list(&[axis as i64])])
    }

    pub fn mean(&self, axis: usize) -> Self {
        Operator::new("ReduceMean")
            .ints("axes", &[axis])
            .of(&[self])
    }

    pub fn largest(&self, axis: usize) -> Self {
        Operator::new("ReduceMax").ints("axes", &[axis]).of(&[self])
    }

    pub fn smallest(&self, axis: usize) -> Self {
        Operator::new("ReduceMin").ints("axes", &[axis]).of(&[self])
    }

    /// The position of the largest entry. Ties go to the first.
    pub fn first_largest(&self, axis: usize) -> Self {
        Operator::new("ArgMax").int("axis", axis as i64).of(&[self])
    }

    /// For positions whose last axis has one entry, whether each of so many places is that position.
    pub fn one_hot(&self, places: usize) -> Self {
        self.equals(Self::list(&Vec::from_iter(0..places as i64)))
    }
}
