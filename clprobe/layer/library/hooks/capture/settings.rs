//! The calls that set what a launch runs with.

use clprobe_layer::protocol::{Function, ObjectKind};

use crate::driver::{Handle, SUCCESS, Status};
use crate::hooks::argument::list;
use crate::hooks::arguments::*;
use crate::hooks::call::Call;
use crate::inventory::{Inventory, Setting};
use crate::objects::objects;

/// Passes the call on. While the inventory is kept, calls `note` if the driver has accepted the call.
#[inline(always)]
unsafe fn noted<A: Arguments>(
    it: A,
    call: &mut Call,
    note: impl FnOnce(&mut Inventory, A::Output),
) -> A::Output {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let output = call.pass(it);
        if call.keeps_inventory() && it.status(output) == SUCCESS {
            note(&mut objects().inventory, output);
        }
        output
    }
}

#[inline(always)]
pub unsafe fn set_argument(it: clSetKernelArg, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`. The driver has read that many bytes.
    unsafe {
        noted(it, call, |inventory, _| {
            let bytes = list(it.argument.cast(), it.size);
            let setting = bytes.map_or(Setting::Room(it.size), |bytes| inventory.setting_of(bytes));
            inventory.set(it.kernel, it.index, setting);
        })
    }
}

pub unsafe fn set_address<A: Arguments>(it: A, call: &mut Call) -> A::Output {
    let number = |name| it.named(name).unwrap_or(0);
    let setting = match (number("address"), A::FUNCTION) {
        (0, _) => Setting::Value(vec![0; size_of::<Handle>()]),
        (_, Function::clSetKernelArgSVMPointer) => Setting::Address(ObjectKind::Svm),
        (_, Function::clSetKernelArgDevicePointerEXT) => Setting::Address(ObjectKind::Buffer),
        _ => Setting::Address(ObjectKind::Usm),
    };
    let (kernel, index) = (Handle::at(number("kernel") as usize), number("index") as u32);
    // SAFETY: see the docs of `hooks`.
    unsafe { noted(it, call, |inventory, _| inventory.set(kernel, index, setting)) }
}

pub unsafe fn set_exec_info(it: clSetKernelExecInfo, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`. The driver has read that many bytes.
    unsafe {
        noted(it, call, |inventory, _| {
            let bytes = list(it.argument.cast::<u8>(), it.size).unwrap_or_default();
            let exec_info = &mut inventory.kernels.entry(it.kernel).or_default().exec_info;
            match bytes.iter().any(|byte| *byte != 0) {
                true => exec_info.insert(it.query),
                false => exec_info.remove(&it.query),
            };
        })
    }
}

pub unsafe fn clone_kernel(it: clCloneKernel, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        noted(it, call, |Inventory { kernels, .. }, clone| {
            kernels.insert(clone, kernels.get(&it.kernel).cloned().unwrap_or_default());
        })
    }
}

pub unsafe fn specialize(it: clSetProgramSpecializationConstant, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        noted(it, call, |inventory, _| {
            inventory.programs.entry(it.program).and_modify(|origin| origin.is_specialized = true);
        })
    }
}
