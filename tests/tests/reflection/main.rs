//! The macros, decoding and the map, on recorded and faulty replies. No driver is called.

mod decoding;
mod every_query;
mod faulty_drivers;
mod macros;
mod map;
mod odd_replies;
mod recordings;
mod report;
mod revisions;
mod saved;
mod support;
