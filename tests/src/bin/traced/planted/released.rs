//! Objects that are named after their last release.

use std::ptr::{null, null_mut};

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use super::fill;
use crate::named;
use crate::rig::Rig;

pub fn run(rig: &Rig, way: &str, is_buggy: bool) {
    let (queue, kernel, buffer, none) =
        (rig.queue, rig.kernel.raw_handle(), rig.new_buffer(), null_mut());
    let (argument, size) = ((&raw const buffer).cast(), size_of::<cl_mem>());
    unsafe {
        let release = || {
            if !is_buggy {
                check(clRetainMemObject(buffer));
            }
            named! { "other", check(clReleaseMemObject(buffer)) };
        };
        let (status, refusal) = match way {
            "copy" => {
                release();
                let status = named! { "site", clEnqueueCopyBuffer(queue, buffer, rig.buffer, 0, 0, 4, 0, null(), none) };
                (status, CL_INVALID_MEM_OBJECT)
            }
            "repeated" => {
                release();
                let retain = |_| named! { "site", clRetainMemObject(buffer) };
                ((0..1000).map(retain).max().unwrap(), CL_INVALID_MEM_OBJECT)
            }
            "set-argument" => {
                release();
                (
                    named! { "site", clSetKernelArg(kernel, 0, size, argument) },
                    CL_INVALID_MEM_OBJECT,
                )
            }
            "launch" => {
                check(clSetKernelArg(kernel, 0, size, argument));
                release();
                // This buffer may well get the address of the released one.
                rig.new_buffer();
                (
                    named! { "site", clEnqueueTask(queue, kernel, 0, null(), none) },
                    CL_INVALID_MEM_OBJECT,
                )
            }
            "wait-list" => {
                let event = fill(queue, buffer, 0, 4, &[]);
                if !is_buggy {
                    check(clRetainEvent(event));
                }
                named! { "other", check(clReleaseEvent(event)) };
                (
                    named! { "site", clEnqueueBarrierWithWaitList(queue, 1, &event, none) },
                    CL_INVALID_EVENT_WAIT_LIST,
                )
            }
            // A sub-buffer keeps its parent alive, and a query may give the parent out again.
            "parent" => {
                let region = [0usize, 64].as_ptr().cast();
                let part = made(|status| clCreateSubBuffer(buffer, 0, 0x1220, region, status));
                named! { "other", check(clReleaseMemObject(buffer)) };
                let mut parent = buffer;
                if !is_buggy {
                    let place = (&raw mut parent).cast();
                    check(clGetMemObjectInfo(
                        part,
                        CL_MEM_ASSOCIATED_MEMOBJECT,
                        size,
                        place,
                        null_mut(),
                    ));
                }
                let status = named! { "site", clEnqueueCopyBuffer(queue, parent, rig.buffer, 0, 0, 4, 0, null(), none) };
                // Intel's driver refuses the parent by itself, so only the report tells the twins apart.
                return assert!(!is_buggy || status == CL_INVALID_MEM_OBJECT);
            }
            _ => panic!("no way is called {way}"),
        };
        assert_eq!(status, if is_buggy { refusal } else { CL_SUCCESS });
    }
}
