//! What the declarations so far have defined.

use std::collections::HashMap;

use super::pack::Pack;
use crate::declarations::constant::Integer;
use crate::declarations::model::{Id, Types};
use crate::declarations::text::Problem;

#[derive(Default)]
pub struct Parser<'a> {
    pub types: Types<'a>,
    pub typedefs: HashMap<&'a str, Id>,
    pub tags: HashMap<&'a str, Id>,
    pub enumerators: HashMap<&'a str, Integer>,
    /// Each name in a typedef that could not be read, for one of them is what it defines.
    pub unread: HashMap<&'a str, Problem>,
    pub pack: Pack,
}
