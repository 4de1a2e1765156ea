//! What a device is called. AMD's name is a chip code such as `gfx906`, so its board counts too.

use crate::query::SupportCheck;
use crate::types::Decode;
use crate::{InfoSource, Query, info, kind};

pub(crate) fn board_name(device: &(impl InfoSource<kind::Device> + ?Sized)) -> Option<String> {
    let board =
        SupportCheck::default().read::<info::CL_DEVICE_BOARD_NAME_AMD, _>(device, String::decode);
    board.ok()?.filter(|board| !board.is_empty())
}

/// The name of a live or saved device, with its board's if that is another: `gfx906 (AMD Radeon VII)`.
pub fn device_label(device: &(impl InfoSource<kind::Device> + ?Sized)) -> Option<String> {
    let name = info::CL_DEVICE_NAME::read(device).ok()?;
    Some(match board_name(device).filter(|board| *board != name) {
        Some(board) => format!("{name} ({board})"),
        None => name,
    })
}
