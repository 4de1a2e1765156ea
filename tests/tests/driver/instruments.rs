use std::cell::RefCell;

use cl_runtime::profile::instruments::*;
use cl_runtime::profile::{TimeUnit, scope};
use cl_runtime::{Error, Result};

use crate::faults::*;
use crate::rig::*;

/// Logs its calls, and measures how many there have been.
struct Logger<'a>(&'static str, &'a RefCell<Vec<String>>);

impl Logger<'_> {
    fn log(&self, call: &str) -> Result<()> {
        self.1.borrow_mut().push(format!("{}{call}", self.0));
        Ok(())
    }
}

impl Instrument for Logger<'_> {
    fn id(&self) -> &str {
        self.0
    }

    fn test_start(&mut self) -> Result<()> {
        self.log("[")
    }

    fn start(&mut self) -> Result<()> {
        self.log("(")
    }

    fn stop(&mut self) -> Result<()> {
        self.log(")")
    }

    fn measurements(&self) -> Vec<Measurement> {
        vec![Measurement::new("log", self.1.borrow().len() as f64, "lines")]
    }

    fn test_stop(&mut self) -> Result<()> {
        self.log("]")
    }
}

#[test]
fn the_runner_warms_up_nests_the_hooks_and_summarises() {
    let log = RefCell::new(Vec::new());
    let mut runner =
        Runner::new().instrument(Logger("a", &log)).instrument(Logger("b", &log)).iterations(2);
    let results = runner.run(|| Logger("run", &log).log("")).unwrap();
    assert_eq!(log.take().join(" "), "run a[ b[ a( b( run b) a) a( b( run b) a) b] a]");
    let Summary { min, median, mean, max, deviation, .. } = *results.get("b", "log").unwrap();
    assert_eq!([min, median, mean, max, deviation], [8.0, 10.5, 10.5, 13.0, 12.5f64.sqrt()]);

    assert!(runner.warm_up(0).run(|| Err(Error::Other("no".into()))).is_err());
    assert_eq!(log.take().join(" "), "a[ b[ a( b( b) a) b] a]");
}

#[test]
fn the_device_timer_sums_the_events_timestamps_by_scope_and_kernel() {
    on_each_device(|rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 64]));
        let timer = DeviceTimer::new([&rig.queue], Reading::Durations(TimeUnit::Microseconds));
        let mut events = Vec::new();
        let results = Runner::new().instrument(timer).warm_up(0).iterations(1).run(|| {
            let _node = scope("node");
            (0..3).try_for_each(|_| {
                unsafe { rig.queue.launch(&kernel, 64, (&x,)) }
                    .event()
                    .map(|event| events.push(event))
            })
        });
        let [summary] = &results.unwrap().summaries[..] else { panic!("not one measurement") };
        let by_hand = events.iter().map(|event| event.timestamps()?.running()).sum::<Result<_>>();
        let wanted = match by_hand {
            Ok(time) => ("node/increment", TimeUnit::Microseconds.count(time), "µs"),
            Err(_) => ("node/increment not timed", 3.0, "commands"),
        };
        assert_eq!((&*summary.name, summary.mean, &*summary.unit), wanted);
    });
}

#[test]
fn all_timers_give_timestamps_on_one_clock() {
    on_each_device_without(&[CONSTANT_TIMESTAMPS], |rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0]));
        let reading = Reading::Timestamps(TimeUnit::Nanoseconds);
        let results = Runner::new()
            .instrument(DeviceTimer::new([&rig.queue], reading))
            .instrument(SchedulerTimer::new([&rig.queue], reading))
            .instrument(WallClock::new(reading))
            .run(|| (0..2).try_for_each(|_| unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.wait()))
            .unwrap();
        for timer in ["device timer", "scheduler timer"] {
            let moments = [
                ("wall clock", "iteration start"),
                (timer, "increment start"),
                (timer, "increment end"),
                (timer, "increment #2 end"),
                ("wall clock", "iteration end"),
            ];
            let last =
                moments.map(|(instrument, name)| results.get(instrument, name).unwrap().values[9]);
            assert!(last.is_sorted(), "{timer}: {last:?}");
        }
    });
}

#[test]
fn buffer_memory_follows_the_contexts_objects() {
    on_each_device(|rig| {
        let kept = rig.buffer(&[0u8; 1000]);
        let results = Runner::new().instrument(BufferMemory::new(&rig.context)).run(|| {
            drop([rig.buffer(&[0u8; 200]), rig.buffer(&[0u8; 30])]);
            drop(rig.buffer(&[0u8; 4]));
            kept.sub_buffer(..100).map(drop)
        });
        let results = results.unwrap();
        let figures: Vec<_> =
            results.summaries.iter().map(|summary| (&*summary.name, summary.mean)).collect();
        assert_eq!(
            figures,
            [("created", 3.0), ("allocated", 234.0), ("peak", 1230.0), ("in use", 1000.0)]
        );
    });
}
