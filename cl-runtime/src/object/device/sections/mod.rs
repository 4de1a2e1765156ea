//! A device's accessors, with one file for each section of the report, in the report's order.

mod amd;
mod arithmetic;
mod compute;
mod identity;
mod images;
mod intel;
mod languages;
mod memory;
mod nvidia;
mod other_vendors;
mod queues;
mod sharing;

use crate::{Device, cl_properties};

#[cl_properties(sections(
    "Identity",
    "Compute",
    "Memory",
    "Atomics",
    "Arithmetic",
    "Images",
    "Queues",
    "Pipes",
    "Sharing",
    "Partitioning",
    "Languages",
    "Extensions",
    "NVIDIA",
    "AMD",
    "Intel",
    "Arm",
    "Imagination",
    "Qualcomm",
    "Altera",
))]
impl Device {}
