//! The real opencl3 and ocl, beside this crate.

mod adoption;
mod ocl;
mod opencl3;

use std::ffi::c_void;

use cl_runtime::{Properties, PropertyMap, Value};

/// A getter's result, in the form of one of our values.
trait Plain {
    fn plain(self) -> Value;
}

macro_rules! plain {
    ($(|$value:ident: $($type:ty),+| $plain:expr;)*) => {$($(
        impl Plain for $type {
            fn plain(self) -> Value {
                let $value = self;
                $plain
            }
        }
    )+)*};
}

plain! {
    |value: bool, i32, u32, u64, usize, isize, Vec<usize>, Vec<u64>, Vec<isize>| value.into();
    |text: String| words(&text);
    |handle: *mut c_void| handle.addr().into();
}

/// The peers leave separated lists as text, and keep what follows its end. Under wine, opencl3 has old memory there.
fn words(text: &str) -> Value {
    let text = text.split_once('\0').map_or(text, |(text, _)| text);
    text.split([' ', ';', '\n']).filter(|word| !word.is_empty()).collect::<Vec<_>>().into()
}

/// One of our values, as the peers would give it.
fn untyped(value: &Value) -> Value {
    match value {
        Value::Null => 0.into(),
        Value::Handle(handle) => handle.address().into(),
        Value::Flags { bits, .. } => (*bits).into(),
        Value::Enum { code, .. } => (*code).into(),
        Value::Version(version) => (u32::from(version.major) << 22
            | u32::from(version.minor) << 12
            | u32::from(version.patch))
        .into(),
        Value::Text(text) => words(text),
        Value::List(items) if items.iter().all(|item| matches!(item, Value::Text(_))) => {
            value.clone()
        }
        Value::List(items) => Value::List(items.iter().map(untyped).collect()),
        other => other.clone(),
    }
}

/// Compares an object's map with its own getters, where both have a value.
struct Comparison {
    map: PropertyMap,
    compared: usize,
}

impl Comparison {
    fn of(object: &impl Properties) -> Self {
        Self { map: object.properties(), compared: 0 }
    }

    #[track_caller]
    fn check<T: Plain, E>(
        &mut self,
        key: &str,
        getter: impl FnOnce() -> Result<T, E>,
    ) -> &mut Self {
        assert!(self.map.entry(key).is_some(), "{key} is not in the map");
        // Some drivers crash on a query that they do not promise.
        if let Some(ours) = self.map.get(key).map(untyped)
            && let Ok(theirs) = getter().map(T::plain)
        {
            let as_number = ours.as_bool().map(|truth| Value::from(u32::from(truth)));
            assert!(
                ours == theirs || as_number.as_ref() == Some(&theirs),
                "{key}: {ours} and {theirs}"
            );
            self.compared += 1;
        }
        self
    }

    #[track_caller]
    fn at_least(&self, count: usize) {
        assert!(self.compared >= count, "only {} values were compared", self.compared);
    }
}

/// The maps have the same keys in the same order, and the same value wherever ours has one.
#[track_caller]
fn assert_same_map(theirs: &impl Properties, ours: &impl Properties) {
    let (theirs, ours) = (theirs.properties(), ours.properties());
    assert!(ours.values().count() >= 3, "{ours:?}");
    assert!(theirs.keys().eq(ours.keys()), "{theirs:?}\n{ours:?}");
    for (key, value) in ours.values().filter(|(key, _)| !key.ends_with("_REFERENCE_COUNT")) {
        assert_eq!(theirs.get(key), Some(value), "{key}");
    }
}
