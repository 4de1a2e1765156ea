//! A failed call, with everything that the rules need to explain it.

use cl_runtime::Status;
use clprobe_layer::protocol::Function;

use super::facts::Facts;
use super::parameters::Parameter;
use crate::tracer::objects::Objects;

pub struct Refusal<'a> {
    pub function: Function,
    pub status: Status,
    pub facts: &'a Facts,
    pub objects: &'a Objects,
    /// The parameters of the call's kernel, or none if they are not known.
    pub parameters: &'a [Parameter],
    /// The indices of the kernel's arguments that have not been set.
    pub unset: Option<Vec<u64>>,
}

impl Refusal<'_> {
    /// Such as ``argument 2 (`global float* x`)``.
    pub fn argument(&self, index: u64) -> String {
        match self.parameters.get(index as usize) {
            Some(parameter) => format!("argument {index} (`{}`)", parameter.declaration),
            None => format!("argument {index}"),
        }
    }
}
