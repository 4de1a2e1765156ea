//! The atomics of the ordering module and of the layer's buffers, under every order that the memory
//! model allows. x86 and an emulator on it would hide what Arm does.
//!
//! The files under test are the product's own. The modules beside them stand in for what they import.

#![cfg(test)]
#![allow(dead_code, reason = "the tests use a part of each file")]

// The writer and the reader find the stand-in for the protocol under the name of its package.
extern crate self as clprobe_layer;

mod layer;
mod object;

use layer::{protocol, system};
use object::stand_ins::{error, sync, types};

/// Runs `test` in each order of its threads, with up to three switches that none of them asked for.
fn in_every_order(test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(test);
}
