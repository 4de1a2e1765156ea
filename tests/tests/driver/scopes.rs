//! Scopes that leave their thread.

use std::task::{self, Poll, Waker};
use std::{future, thread};

use cl_runtime::Profiler;
use cl_runtime::profile::{ScopePath, scope, scoped};

use crate::rig::*;

async fn yield_once() {
    let mut has_yielded = false;
    future::poll_fn(|_| {
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[test]
fn a_scope_follows_a_future_and_a_worker_and_nothing_else() {
    on_each_device(|rig| {
        let (profiler, buffer) = (Profiler::new(), rig.buffer(&[0]));
        profiler.attach(&rig.queue).unwrap();
        let read = || drop(rig.contents(&buffer));

        let outer = scope("solve");
        let path = ScopePath::current();
        let mut step = Box::pin(scoped("step", async {
            read();
            yield_once().await;
            read();
            scoped("check", async { read() }).await;
        }));
        drop(outer);
        assert!(step.as_mut().poll(&mut task::Context::from_waker(Waker::noop())).is_pending());
        read();
        thread::scope(|threads| {
            threads.spawn(|| {
                let _other = scope("worker");
                pollster::block_on(step);
                read();
                let _solve = path.enter();
                let _inner = scope("part");
                read();
            });
        });

        let profile = profiler.finish().unwrap();
        let mut counts =
            Vec::from_iter(profile.commands.iter().map(|row| (&*row.scope, row.count)));
        counts.sort();
        let expected =
            [("", 1), ("solve/part", 1), ("solve/step", 2), ("solve/step/check", 1), ("worker", 1)];
        assert_eq!(counts, expected);
        for name in ["solve", "solve/step"] {
            let spans =
                profile.timeline.spans().filter(|span| span.kind.is_none() && span.name == name);
            assert_eq!(spans.count(), 1, "{name}");
        }
    });
}
