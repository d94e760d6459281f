//! Turns values into lists of nodes, in which each comes after its inputs and none comes twice.

use std::collections::HashMap;
use std::rc::Rc;

use prost::Message;

use crate::proto::{Attribute, AttributeType, Graph, Node, Tensor, TensorType, Type, ValueInfo};
use crate::value::{Element, Source, Value};

/// The main graph, or a branch that is being written.
#[derive(Default)]
struct Scope {
    nodes: Vec<Node>,
    /// The names of the outputs of each source that has been written.
    written: HashMap<*const Source, Vec<String>>,
    /// The same, by the node's contents.
    alike: HashMap<Vec<u8>, Vec<String>>,
}

pub(crate) struct Flattener<'a> {
    constants: HashMap<&'a Tensor, String>,
    /// From the outermost. The first holds what is computed from constants alone, so that branches share their weights.
    scopes: Vec<Scope>,
    names: usize,
}

impl<'a> Flattener<'a> {
    /// The graph that computes these values. It lacks a name, and its input's description.
    pub(crate) fn graph(outputs: impl Iterator<Item = (ValueInfo, &'a Value)>) -> Graph {
        let mut all = Self {
            constants: HashMap::new(),
            scopes: vec![Scope::default()],
            names: 0,
        };
        let mut graph = all.within_scope(outputs);
        graph.node.splice(..0, all.scopes.remove(0).nodes);
        let named = |(tensor, name): (&Tensor, String)| Tensor {
            name,
            ..tensor.clone()
        };
        graph.initializer = all.constants.into_iter().map(named).collect();
        graph.initializer.sort_by(|a, b| a.name.cmp(&b.name));
        graph
    }

    fn within_scope(&mut self, outputs: impl Iterator<Item = (ValueInfo, &'a Value)>) -> Graph {
        self.scopes.push(Scope::default());
        let (mut graph, mut last) = (Graph::default(), Vec::new());
        for (info, value) in outputs {
            // A branch may not return an outer value itself.
            last.push(Node {
                input: vec![self.name(value)],
                output: vec![info.name.clone()],
                op_type: "Identity".to_owned(),
                attribute: Vec::new(),
            });
            graph.output.push(info);
        }
        graph.node = [self.scopes.pop().unwrap_or_default().nodes, last].concat();
        graph
    }

    /// Writes whatever the value needs, unless this scope or one around it has done so.
    fn name(&mut self, value: &'a Value) -> String {
        let address = Rc::as_ptr(&value.source);
        if let Some(names) = self
            .scopes
            .iter()
            .find_map(|scope| scope.written.get(&address))
        {
            return names[value.output].clone();
        }
        let (mut node, mut depth) = (Node::default(), self.scopes.len() - 1);
        let outputs = match &*value.source {
            Source::Input(name) => return (*name).to_owned(),
            Source::Constant(tensor) => {
                let name = format!("constant_{}", self.constants.len());
                return self.constants.entry(tensor).or_insert(name).clone();
            }
            Source::Node {
                operator,
                inputs,
                outputs,
                is_constant,
            } => {
                node.input = inputs.iter().map(|input| self.name(input)).collect();
                (node.op_type, node.attribute) =
                    (operator.name.to_owned(), operator.attributes.clone());
                depth = if *is_constant { 0 } else { depth };
                *outputs
            }
            Source::Choice {
                condition,
                branches: [if_true, if_false],
            } => {
                (node.op_type, node.input) = ("If".to_owned(), vec![self.name(condition)]);
                node.attribute = vec![
                    self.branch("then_branch", if_true),
                    self.branch("else_branch", if_false),
                ];
                if_true.len()
            }
        };
        let names = self.add(node, outputs, depth);
        self.scopes[depth].written.insert(address, names.clone());
        names[value.output].clone()
    }

    fn add(&mut self, mut node: Node, outputs: usize, depth: usize) -> Vec<String> {
        let contents = node.encode_to_vec();
        if let Some(names) = self
            .scopes
            .iter()
            .find_map(|scope| scope.alike.get(&contents))
        {
            return names.clone();
        }
        let names = Vec::from_iter((0..outputs).map(|_| self.new_name(&node.op_type)));
        node.output.clone_from(&names);
        self.scopes[depth].nodes.push(node);
        self.scopes[depth].alike.insert(contents, names.clone());
        names
    }

    fn branch(&mut self, name: &str, values: &'a [Value]) -> Attribute {
        let tensor_type = TensorType {
            elem_type: Element::F32 as i32,
            shape: None,
        };
        let info = |_| ValueInfo {
            name: self.new_name(name),
            r#type: Some(Type {
                tensor_type: tensor_type.clone(),
            }),
            doc_string: String::new(),
        };
        let outputs = Vec::from_iter(values.iter().map(info));
        let mut graph = self.within_scope(outputs.into_iter().zip(values));
        graph.name = self.new_name(name);
        Attribute {
            g: Some(graph.into()),
            ..Attribute::new(name, AttributeType::Graph)
        }
    }

    fn new_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operators(graph: &Graph) -> Vec<&str> {
        graph
            .node
            .iter()
            .map(|node| node.op_type.as_str())
            .collect()
    }

    #[test]
    fn a_branch_keeps_its_own_work_and_shares_its_weights() {
        let (input, weights) = (Value::input("x"), || {
            Value::list(&[1_i8, 2]).cast(Element::F32)
        });
        let cheap = &input * weights();
        let _unused = input.sqrt();
        let [output] = cheap
            .exceeds(0.0)
            .choose([(cheap.exp() + weights()).relu()], [cheap]);
        let graph = Flattener::graph([(ValueInfo::default(), &output)].into_iter());
        assert_eq!(
            operators(&graph),
            ["Cast", "Mul", "Greater", "If", "Identity"]
        );
        assert_eq!(graph.initializer.len(), 2);
        let branches = graph.node[3]
            .attribute
            .iter()
            .filter_map(|branch| branch.g.as_deref());
        assert_eq!(
            Vec::from_iter(branches.map(operators)),
            [vec!["Exp", "Add", "Relu", "Identity"], vec!["Identity"]]
        );
    }
}
