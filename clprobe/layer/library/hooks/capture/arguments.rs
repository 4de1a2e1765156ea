//! A launch's arguments, in the words of a capture's manifest.

use std::ffi::CStr;
use std::fmt::{Display, Write};
use std::ptr::null_mut;

use clprobe_layer::protocol::ObjectKind;

use super::json;
use super::memory::{Block, View, access_of};
use super::refusal::{Refusal, ask};
use crate::driver::{self, Handle, Table};
use crate::hooks::arguments::clGetKernelArgInfo;
use crate::inventory::{Setting, Settings};
use crate::objects::objects;

const ADDRESS_QUALIFIER: u32 = 0x1196;
const TYPE_NAME: u32 = 0x1198;
const NAME: u32 = 0x119a;

const GLOBAL: u32 = 0x119b;
const LOCAL: u32 = 0x119c;
const CONSTANT: u32 = 0x119d;

/// What the driver tells of a parameter. Most drivers tell only if the program was built with
/// `-cl-kernel-arg-info`.
#[derive(Default)]
struct Parameter {
    name: Option<String>,
    type_name: Option<String>,
    space: Option<u32>,
}

struct Argument {
    kind: &'static str,
    /// The argument's fields in the manifest, with each value as JSON.
    fields: Vec<(&'static str, String)>,
    view: Option<View>,
}

/// The arguments as JSON, and the memory that they reach. The driver is asked about the kernel's
/// parameters only if `is_told`.
pub unsafe fn describe(
    driver: &Table,
    kernel: Handle,
    settings: &Settings,
    is_told: bool,
) -> Result<(String, Vec<Block>), Refusal> {
    if let Some(setting) = objects().inventory.further_reach(settings) {
        return Err(Refusal(format!(
            "clSetKernelExecInfo lets it follow pointers beyond its arguments, with {setting}"
        )));
    }
    let (mut arguments, mut views) = (Vec::new(), Vec::<View>::new());
    for (&index, setting) in &settings.arguments {
        // SAFETY: the caller vouches for the kernel.
        let parameter = is_told.then(|| unsafe { Parameter::read(driver, kernel, index) });
        let parameter = parameter.unwrap_or_default();
        let named = |Refusal(problem)| {
            let name = parameter.name.as_ref().map(|name| format!(" ({name})"));
            Refusal(format!("argument {index}{} {problem}", name.unwrap_or_default()))
        };
        // SAFETY: the caller vouches for the kernel.
        let argument = unsafe { Argument::new(driver, setting, &parameter) }.map_err(named)?;
        if let Some(view) = &argument.view {
            if views.iter().any(|other| view.is_tangled_with(other)) {
                return Err(named("and another show one memory in different layouts".into()));
            }
            views.push(view.clone());
        }
        arguments.push((parameter, argument));
    }
    let blocks = Block::covering(&views);
    let described = arguments.into_iter().map(|(parameter, it)| it.into_json(parameter, &blocks));
    Ok((json::list(described), blocks))
}

impl Parameter {
    unsafe fn read(driver: &Table, kernel: Handle, index: u32) -> Self {
        let bytes = |query, size| {
            let mut bytes = vec![0u8; size];
            let (value, size_out) = (bytes.as_mut_ptr().cast(), null_mut());
            let call = clGetKernelArgInfo { kernel, index, query, size, value, size_out };
            // SAFETY: there is room for `size` bytes, and the caller vouches for the kernel.
            unsafe { ask(driver, call) }.ok().map(|_| bytes)
        };
        let text = |query| {
            let text = CStr::from_bytes_until_nul(&bytes(query, 4096)?).ok()?.to_owned();
            text.into_string().ok().filter(|text| !text.is_empty())
        };
        let space = bytes(ADDRESS_QUALIFIER, 4).and_then(|bytes| bytes.try_into().ok());
        Self { name: text(NAME), type_name: text(TYPE_NAME), space: space.map(u32::from_ne_bytes) }
    }
}

impl Argument {
    unsafe fn new(driver: &Table, given: &Setting, wanted: &Parameter) -> Result<Self, Refusal> {
        let plain = |kind, fields| Ok(Self { kind, fields, view: None });
        let is_memory = matches!(wanted.space, Some(GLOBAL | CONSTANT));
        match *given {
            Setting::Room(_) if is_memory => plain("null", Vec::new()),
            Setting::Room(size) => {
                let is_local = size != size_of::<Handle>() || wanted.space == Some(LOCAL);
                let kind = if is_local { "local" } else { "local_or_null" };
                plain(kind, vec![("bytes", size.to_string())])
            }
            Setting::Value(ref bytes) if is_memory => match bytes.iter().all(|byte| *byte == 0) {
                true => plain("null", Vec::new()),
                false => Err("is memory that was released, or that an extension made".into()),
            },
            Setting::Value(ref bytes) => {
                let mut hex = String::new();
                bytes.iter().for_each(|byte| _ = write!(hex, "{byte:02x}"));
                plain("value", vec![("hex", json::text(&hex))])
            }
            Setting::Object(kind, object) if objects().inventory.kind_of(object) != Some(kind) => {
                Err("was released before the launch".into())
            }
            // SAFETY: the program has a reference.
            Setting::Object(kind, object) => unsafe { Self::of_object(driver, kind, object) },
            Setting::Address(kind) => {
                let memory = match kind {
                    ObjectKind::Svm => "shared virtual memory (SVM)",
                    ObjectKind::Usm => "shared memory (USM)",
                    _ => "a buffer, through clSetKernelArgDevicePointerEXT",
                };
                Err(Refusal(format!("points into {memory}, whose addresses a replay cannot have")))
            }
        }
    }

    unsafe fn of_object(driver: &Table, kind: ObjectKind, object: Handle) -> Result<Self, Refusal> {
        const UNTOLD: &str = "is an object that the driver does not describe";
        // SAFETY: the caller vouches for the object.
        unsafe {
            Ok(match kind {
                ObjectKind::Buffer => {
                    let view = View::of_buffer(driver, object).ok_or(UNTOLD)?;
                    let fields = vec![("access", access_of(driver, object))];
                    Self { kind: "buffer", fields, view: Some(view) }
                }
                ObjectKind::Image => {
                    let (view, image) = View::of_image(driver, object)?;
                    Self { kind: "image", fields: vec![("image", image)], view: Some(view) }
                }
                ObjectKind::Sampler => {
                    let number = |query| driver.number::<u32>(object, query).ok_or(UNTOLD);
                    let fields = vec![
                        ("normalized", (number(driver::SAMPLER_NORMALIZED)? != 0).to_string()),
                        ("addressing", number(driver::SAMPLER_ADDRESSING)?.to_string()),
                        ("filter", number(driver::SAMPLER_FILTER)?.to_string()),
                    ];
                    Self { kind: "sampler", fields, view: None }
                }
                ObjectKind::Pipe => return Err("is a pipe, which the host cannot read".into()),
                _ => return Err("is a queue on the device".into()),
            })
        }
    }

    fn into_json(mut self, parameter: Parameter, blocks: &[Block]) -> String {
        let holder = |view: View| {
            let (index, block) = blocks.iter().enumerate().find(|(_, it)| it.holds(&view))?;
            let offset = view.range.start - block.range.start;
            Some([("memory", index), ("offset", offset), ("bytes", view.range.len())])
        };
        let place = self.view.and_then(holder).into_iter().flatten();
        self.fields.extend(place.map(|(key, number)| (key, number.to_string())));
        self.fields.extend([
            ("kind", json::text(self.kind)),
            ("name", json::or_null(parameter.name.as_deref().map(json::text))),
            ("type", json::or_null(parameter.type_name.as_deref().map(json::text))),
        ]);
        json::object(&Vec::from_iter(
            self.fields.iter().map(|(key, it)| (*key, it as &dyn Display)),
        ))
    }
}
