use cl_runtime::Kernel;

fn moves(_: impl Send) {}
fn shares(_: impl Sync) {}
fn clones(_: impl Clone) {}

fn main() {
    let _ = |kernel: Kernel| moves(kernel);
    let _ = |kernel: Kernel| shares(kernel);
    let _ = |kernel: Kernel| clones(kernel);
}
