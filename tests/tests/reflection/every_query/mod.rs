mod source;

use std::collections::HashSet;

use cl_property_tests::recording::Recording;
use cl_runtime::{Properties, info};

pub use self::source::EveryQuery;

#[test]
fn there_are_341_queries_under_366_names() {
    let names = info::all().flat_map(|query| query.aliases.iter().chain([&query.key]));
    assert_eq!(names.collect::<HashSet<_>>().len(), 366);
    assert_eq!(info::all().map(|query| query.id).collect::<HashSet<_>>().len(), 341);
}

#[test]
fn this_source_has_them_all() {
    let map = EveryQuery(Recording::default()).properties();
    assert_eq!(map.keys().collect::<HashSet<_>>(), info::all().map(|query| query.key).collect());
}
