//! A user's own layer, which prints a line for each `clFinish`.

#![allow(non_snake_case)]

use std::sync::OnceLock;

type Finish = extern "system" fn(usize) -> i32;
const FINISH_SLOT: usize = 47;

static NEXT: OnceLock<Finish> = OnceLock::new();

extern "system" fn finish(queue: usize) -> i32 {
    println!("the user's layer saw clFinish");
    NEXT.wait()(queue)
}

#[unsafe(no_mangle)]
extern "system" fn clGetLayerInfo(_: u32, _: usize, version: &mut u32, _: usize) -> i32 {
    *version = 100;
    0
}

#[unsafe(no_mangle)]
extern "system" fn clInitLayer(
    _: u32,
    below: &[Finish; FINISH_SLOT + 1],
    entries: &mut u32,
    table: &mut &[Option<Finish>; FINISH_SLOT + 1],
) -> i32 {
    static TABLE: [Option<Finish>; FINISH_SLOT + 1] = {
        let mut table = [None; FINISH_SLOT + 1];
        table[FINISH_SLOT] = Some(finish as Finish);
        table
    };
    NEXT.get_or_init(|| below[FINISH_SLOT]);
    (*entries, *table) = (TABLE.len() as u32, &TABLE);
    0
}
