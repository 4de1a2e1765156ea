//! The macros, decoding and the map, on recorded and faulty replies. No driver is called.

mod decoding;
mod every_query;
mod faulty_drivers;
mod flatten;
mod macros;
mod map;
mod odd_replies;
mod own_types;
mod recordings;
mod report;
mod revisions;
mod saved;
mod sources;
mod support;
