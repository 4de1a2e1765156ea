//! A program for `clprobe trace` to trace. It links the loader, and calls it as a C program would.
//!
//! `traced SCENARIO [WORD...]`. `DEVICE` is the device's index among all devices.

// The handles live until the process ends, and every command stays inside its memory.
#![allow(clippy::undocumented_unsafe_blocks)]

#[cfg(target_os = "linux")]
mod callbacks;
#[cfg(target_os = "linux")]
mod capturable;
#[cfg(target_os = "linux")]
mod command_buffers;
#[cfg(target_os = "linux")]
mod compiling;
#[cfg(target_os = "linux")]
mod every_command;
#[cfg(target_os = "linux")]
mod extensions;
#[cfg(target_os = "linux")]
mod growth;
#[cfg(target_os = "linux")]
mod habits;
#[cfg(target_os = "linux")]
mod mistakes;
#[cfg(target_os = "linux")]
mod observe;
#[cfg(target_os = "linux")]
mod phases;
#[cfg(target_os = "linux")]
mod planted;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod refusals;
#[cfg(target_os = "linux")]
mod rig;
#[cfg(target_os = "linux")]
mod scenarios;
#[cfg(target_os = "linux")]
mod variants;

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("only Linux has tracing");
}

#[cfg(target_os = "linux")]
fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["launch", count, wait, ending] => scenarios::launch(count.parse().unwrap(), wait, ending),
        ["flush-and-sleep"] => scenarios::flush_and_sleep(),
        ["gate", then] => scenarios::gate(then),
        ["crash-in-kernel"] => scenarios::crash_in_kernel(),
        ["threads"] => scenarios::threads(),
        ["children"] => processes::children(),
        ["fork"] => processes::fork(),
        ["fork-during-calls"] => processes::fork_during_calls(),
        ["renamed-kernels"] => scenarios::renamed_kernels(),
        ["pause", count] => scenarios::pause(count.parse().unwrap()),
        ["bench", batches, way, threads] => {
            scenarios::bench(batches.parse().unwrap(), way, threads.parse().unwrap())
        }
        ["count-signals"] => scenarios::count_signals(),
        ["callback-chain"] => callbacks::chain(),
        ["callback-under-lock"] => callbacks::under_lock(),
        ["every-command"] => every_command::run(),
        ["share"] => extensions::share(),
        ["look-up", ref names @ ..] => extensions::look_up(names),
        ["usm"] => extensions::usm(),
        ["command-buffers"] => command_buffers::on_every_queue(),
        ["gated-command-buffer"] => command_buffers::behind_a_gate(),
        ["many-callbacks", count] => growth::callbacks(count.parse().unwrap()),
        ["many-kernels", count] => growth::kernels(count.parse().unwrap()),
        ["wait-for-a-few", count] => growth::wait_for_a_few(count.parse().unwrap()),
        ["as-nobody", when] => processes::as_nobody(when),
        ["variants", more] => variants::run(more.parse().unwrap()),
        [twin @ ("habit" | "cured"), habit, ref length @ ..] => {
            habits::run(habit, twin == "cured", length == ["long"])
        }
        ["fail-and-leak"] => mistakes::fail_and_leak(),
        ["release-in-callback"] => mistakes::release_in_callback(),
        ["hang", seconds] => mistakes::hang(seconds.parse().unwrap()),
        ["three-phases"] => mistakes::three_phases(),
        ["want-accelerator"] => mistakes::want_accelerator(),
        ["short-threads", count, at_once] => {
            mistakes::short_threads(count.parse().unwrap(), at_once.parse().unwrap())
        }
        ["through-bindings"] => mistakes::through_bindings(),
        ["gated-uploads"] => mistakes::gated_uploads(),
        ["capturable", ref words @ ..] => capturable::run(words),
        ["cold-binaries"] => compiling::through_binaries(),
        ["cold-queues"] => compiling::on_two_queues(),
        ["headers", how] => compiling::with_header(how == "edited"),
        ["break-rules"] => refusals::break_rules(),
        ["misfit-argument", source, ref steps @ ..] => refusals::misfit_argument(source, steps),
        ["crash-among-kernels"] => refusals::crash_among_kernels(),
        ["crash-behind-a-gate"] => refusals::crash_behind_a_gate(),
        ["read-after-launches"] => refusals::read_after_launches(),
        ["wait-for-ever"] => refusals::wait_for_ever(),
        ["wait-for-a-long-kernel"] => refusals::wait_for_a_long_kernel(),
        ["fail-a-gate"] => refusals::fail_a_gate(),
        ["look-for-a-handler"] => refusals::look_for_a_handler(),
        ["survive-faults"] => refusals::survive_faults(),
        ["fault-once", then] => refusals::fault_once(then),
        ["hoard-events", count] => refusals::hoard_events(count.parse().unwrap()),
        ["nvtx"] => phases::with_nvtx(),
        ["scopes"] => phases::with_scopes(),
        ["numbered-scopes", count] => phases::numbered(count.parse().unwrap()),
        ["planted", twin, family, way] => planted::run(family, way, twin == "buggy"),
        ["observe"] => observe::run(),
        _ => panic!("no scenario is called {arguments:?}"),
    }
}
