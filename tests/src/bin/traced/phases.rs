//! Programs that mark their phases.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

use cl_runtime::profile::{ScopePath, scope};

use crate::rig::Rig;
use crate::scenarios::end_by;

const CORE: usize = 1;
const DOMAINS: usize = 5;

/// The functions of each module of NVTX, which a tool fills in.
static FUNCTIONS: [[AtomicPtr<()>; 16]; 6] =
    [const { [const { AtomicPtr::new(null_mut()) }; _] }; _];

/// Lets the tool in, as NVTX's headers do at their first use.
fn load_the_tool() {
    type TableOf = extern "C" fn(c_int, &mut *const &AtomicPtr<()>, &mut c_uint) -> c_int;
    extern "C" fn table_of(
        module: c_int,
        table: &mut *const &AtomicPtr<()>,
        len: &mut c_uint,
    ) -> c_int {
        (*table, *len) = (Vec::from_iter(&FUNCTIONS[module as usize]).leak().as_ptr(), 16);
        1
    }
    #[repr(C)]
    struct Callbacks(usize, TableOf);
    extern "C" fn export(_: u32) -> &'static Callbacks {
        &Callbacks(size_of::<Callbacks>(), table_of)
    }
    type Initialize = extern "C" fn(extern "C" fn(u32) -> &'static Callbacks) -> c_int;
    let tool = unsafe { libloading::Library::new(std::env::var("NVTX_INJECTION64_PATH").unwrap()) };
    let tool = Box::leak(Box::new(tool.unwrap()));
    assert_eq!(unsafe { tool.get::<Initialize>("InitializeInjectionNvtx2") }.unwrap()(export), 1);
}

fn function<F>(module: usize, index: usize) -> F {
    unsafe { std::mem::transmute_copy(&FUNCTIONS[module][index].load(SeqCst)) }
}

fn push(name: &CStr) -> c_int {
    function::<extern "C" fn(*const c_char) -> c_int>(CORE, 9)(name.as_ptr())
}

fn pop() -> c_int {
    function::<extern "C" fn() -> c_int>(CORE, 11)()
}

/// Launches a different number of times in each scope.
pub fn with_nvtx() {
    load_the_tool();
    assert_eq!([push(c"load"), pop(), pop()], [0, 0, -1]);
    let rig = Rig::new();
    rig.launch(1);
    push(c"solve");
    rig.launch(2);
    for _ in 0..3 {
        assert_eq!(push(c"step"), 1);
        rig.launch(1);
        pop();
    }

    // Python's package has a domain, and registers its names.
    let domain = function::<extern "C" fn(*const c_char) -> usize>(DOMAINS, 12)(c"mine".as_ptr());
    let wide = ['\u{3c0}' as u32, 0];
    let name =
        function::<extern "C" fn(usize, *const u32) -> usize>(DOMAINS, 11)(domain, wide.as_ptr());
    let attributes = [48 << 16 | 3, 0, 0, 0, 3, name];
    function::<extern "C" fn(usize, &[usize; 6]) -> c_int>(DOMAINS, 4)(domain, &attributes);
    rig.launch(4);
    pop();
    rig.launch(5);
    function::<extern "C" fn(usize) -> c_int>(DOMAINS, 5)(domain);

    let id = function::<extern "C" fn(*const c_char) -> u64>(CORE, 5)(null());
    rig.launch(6);
    std::thread::spawn(move || function::<extern "C" fn(u64)>(CORE, 7)(id)).join().unwrap();
    push(c"never ended");
    rig.launch(7);
    rig.finish();
    end_by("kill");
}

/// Gives each of many launches a scope of its own.
pub fn numbered(count: usize) {
    let rig = Rig::new();
    for frame in 0..count {
        let _frame = scope(&format!("frame {frame}"));
        rig.launch(1);
    }
    rig.finish();
}

pub fn with_scopes() {
    let rig = Rig::new();
    let solve = scope("solve");
    let step = scope("step");
    rig.launch(1);
    let (path, queue) =
        (ScopePath::current(), cl_runtime::Queue::new(&rig.context, &rig.device).unwrap());
    let buffer = cl_runtime::Buffer::<u8>::zeroed(&rig.context, 8).unwrap();
    std::thread::scope(|threads| {
        threads.spawn(|| {
            let _step = path.enter();
            queue.fill(&buffer, 1).wait().unwrap();
        });
    });
    drop(step);
    rig.launch(2);
    drop(solve);
    rig.launch(3);
    rig.finish();
}
