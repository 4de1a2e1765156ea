//! The feature `tracing`.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use cl_property_tests::skip;
use cl_runtime::Profiler;
use cl_runtime::profile::{ScopePath, scope};
use tracing::field::Field;
use tracing::{Event, Subscriber, info_span};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::bad_driver::with_fault;
use crate::faults::*;
use crate::rig::*;

#[derive(Clone, Default)]
struct Lines(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = format!("{} {}", event.metadata().level(), event.metadata().target());
        event.record(&mut |field: &Field, value: &dyn Debug| {
            write!(line, " {field}={value:?}").unwrap()
        });
        self.0.lock().unwrap().push(line);
    }
}

fn events_of(work: impl FnOnce()) -> Vec<String> {
    let lines = Lines::default();
    tracing::subscriber::with_default(tracing_subscriber::registry().with(lines.clone()), work);
    std::mem::take(&mut lines.0.lock().unwrap())
}

#[test]
fn a_builds_warnings_are_one_event() {
    on_each_device(|rig| {
        // A driver's own cache may keep no log. The typedef makes the first launch run the compiler again.
        let source = format!(
            "typedef int whole; kernel void k(global whole* x) {{ *x = {}; }}",
            fastrand::u16(..)
        );
        let mut log = String::new();
        let events = events_of(|| {
            let data = rig.buffer(&[0]);
            let launch = |kernel| unsafe { rig.queue.launch(&kernel, 1, (&data,)) }.wait().unwrap();
            launch(rig.kernel(&source, "k"));
            let kernel = rig.kernel(&format!("#warning look here\n{source}"), "k");
            log = kernel.program().build_info(&rig.device).unwrap().build_log().unwrap();
            launch(kernel);
        });
        if log.is_empty() {
            return skip("the driver keeps no log of a build that succeeds");
        }
        let builds =
            Vec::from_iter(events.iter().filter(|line| line.starts_with("WARN cl_runtime::build")));
        let names_both = |line: &String| {
            line.contains("look here") && line.contains(&rig.device.name().unwrap())
        };
        assert!(matches!(builds[..], [line] if names_both(line)), "{events:?}");
    });
}

#[test]
fn a_drivers_message_is_an_event_that_cannot_steer_a_terminal() {
    with_fault("fills", &[OPENCL_1_1], |rig| {
        let events = events_of(|| assert!(rig.queue.fill(&rig.buffer(&[0]), 1).enqueue().is_err()));
        let is_plain = |line: &String| line.ends_with("fills today") && !line.contains('\x1b');
        assert!(
            matches!(&events[..], [line] if line.starts_with("ERROR cl_runtime::driver") && is_plain(line)),
            "{events:?}"
        );
    });
}

#[test]
fn spans_and_scopes_nest_in_each_other() {
    on_each_device(|rig| {
        let (profiler, data) = (Profiler::new(), rig.buffer(&[0]));
        profiler.attach(&rig.queue).unwrap();
        let read = || drop(rig.contents(&data));
        events_of(|| {
            let _frame = info_span!("frame", number = 7).entered();
            info_span!("draw").in_scope(read);
            let _solve = scope("solve");
            let _step = info_span!("step").entered();
            read();
            let path = ScopePath::current();
            std::thread::scope(|threads| _ = threads.spawn(|| (path.enter(), read()).1));
        });
        read();
        let mut rows = Vec::from_iter(
            profiler.finish().unwrap().commands.into_iter().map(|row| (row.scope, row.count)),
        );
        rows.sort();
        assert_eq!(
            rows,
            [("".into(), 1), ("frame/draw".into(), 1), ("frame/solve/step".into(), 2)]
        );
    });
}
