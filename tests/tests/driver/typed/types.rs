use bytemuck::{Pod, Zeroable};
use cl_runtime::cl_kernels;

use self::plain::types::*;
use crate::rig::*;

#[cl_kernels("kernels/types.cl", define(real3 = float3))]
mod plain {}

#[cl_kernels("kernels/sim.cl", define(REAL = float, TILE = 16), include("kernels/lib"), nullable(wind), types(float3 = Vector))]
mod own_vector {}

#[cl_kernels("kernels/with space/first.cl", types(pair = self::Vector2))]
mod own_struct {}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
struct Vector([f32; 4]);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Vector2(i32, i32);

#[test]
fn each_field_is_where_the_device_puts_it() {
    let expected = Everything {
        r#type: 1,
        position: [2.0, 3.0, 4.0, 0.0],
        state: State::BUSY,
        tight: Tight { c: 5, w: Wide { x: 6, ..Wide::default() }, i: 7 },
        cells: [Cell::default(), Cell::from_words([0, 0, 8])],
        range: EverythingRange { high: 9, ..Default::default() },
        anonymous: EverythingAnonymous::from_fraction(10.0),
        grid: [[0.0; 3], [0.0, 0.0, 11.0]],
        _pad0: 12,
        ..Everything::default()
    };
    on_each_device(|rig| {
        let kernels = plain::Kernels::build(&rig.context).unwrap();
        let all = &rig.buffer(&[Everything::default(); 2]);
        let from = Start::new(1, expected.position);
        unsafe { kernels.launch(&rig.queue, 1, plain::SetAll { all, from }) }.enqueue().unwrap();
        let mut written = rig.contents(all);
        // A device may write anything after a vector of three.
        written[1].position[3] = 0.0;
        assert_eq!(written, [Everything::default(), expected]);
    });
}

#[test]
fn types_have_opencls_sizes_and_print_without_padding() {
    assert_eq!([size_of::<Wide>(), size_of::<Tight>(), size_of::<Cell>()], [32, 37, 16]);
    assert_eq!([align_of::<Everything>(), align_of::<Tight>(), align_of::<Cell>()], [16, 1, 8]);
    assert_eq!(format!("{:?}", Tight::default()), "Tight { c: 0, w: Wide { x: 0 }, i: 0 }");
    assert_eq!(format!("{:?}", [State::ALSO_BUSY, State(3)]), "[BUSY, State(3)]");

    let mut cell = Cell::from_words([0x0102, 3, 4]);
    cell.set_byte(5);
    assert_eq!((cell.byte(), cell.words()), (5, [0x0105, 3, 4]));
    assert!(format!("{cell:?}").starts_with("Cell { byte: 5, words: [261, 3, 4], pair: ["));
}

#[test]
fn a_type_of_ones_own_stands_for_a_vector_or_a_struct() {
    on_each_device(|rig| {
        let kernels = own_vector::Kernels::build(&rig.context).unwrap();
        let one = own_vector::types::Particle { velocity: Vector([1.0; 4]), ..Default::default() };
        let (all, wind) = (&rig.buffer(&[one]), &rig.buffer(&[Vector([0.0, 1.0, 2.0, 0.0])]));
        let drift = own_vector::Drift { all, seconds: 2.0, wind: Some(wind) };
        unsafe { kernels.launch(&rig.queue, 1, drift) }.enqueue().unwrap();
        assert_eq!(rig.contents(all)[0].position.0[..3], [2.0, 4.0, 6.0]);

        let (kernels, x) =
            (own_struct::Kernels::build(&rig.context).unwrap(), &rig.buffer(&[Vector2(0, 7)]));
        unsafe { kernels.launch(&rig.queue, 1, own_struct::First { x }) }.enqueue().unwrap();
        assert_eq!(rig.contents(x), [Vector2(1, 7)]);
    });
}

#[cl_kernels(source = "
    typedef struct { long wide; int narrow; } tailed;
    kernel void unpack(tailed a, uchar b, tailed c, global long* out) {
        out[0] = a.wide; out[1] = a.narrow; out[2] = b; out[3] = c.wide; out[4] = c.narrow;
    }")]
mod by_value {}

#[test]
fn a_struct_that_ends_in_padding_is_passed_by_value() {
    use self::by_value::types::Tailed;
    on_each_device(|rig| {
        let (kernels, out) =
            (by_value::Kernels::build(&rig.context).unwrap(), &rig.buffer(&[0; 5]));
        let (a, c) = (Tailed::new(1, 2), Tailed::new(4, 5));
        let args = by_value::Unpack { a, b: 3, c, out };
        unsafe { kernels.launch(&rig.queue, 1, args) }.enqueue().unwrap();
        assert_eq!(rig.contents(out), [1, 2, 3, 4, 5]);

        let untyped = kernels.kernel::<by_value::Unpack>();
        unsafe { rig.queue.launch(untyped, 1, (c, 3u8, a, out)) }.enqueue().unwrap();
        assert_eq!(rig.contents(out), [4, 5, 3, 1, 2]);
    });
}
