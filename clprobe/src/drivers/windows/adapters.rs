//! The OpenCL driver of each display adapter, named in the adapter's registry key or in that of one
//! of its software components.

use std::ptr::{null, null_mut};

use windows_registry::{Key, Type};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Registry::KEY_QUERY_VALUE;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, IsWow64Process};
use windows_sys::core::GUID;

use super::wide::text;
use crate::drivers::{Registration, Skipped, Source};

#[derive(Default)]
struct Device {
    node: u32,
    parent: Option<u32>,
    name: String,
    library: Option<String>,
    awaits_restart: bool,
}

pub fn registrations() -> Vec<Registration> {
    let components = present_devices(&GUID_DEVCLASS_SOFTWARECOMPONENT);
    let adapters = present_devices(&GUID_DEVCLASS_DISPLAY);
    adapters.iter().filter_map(|adapter| driver_of(adapter, &components)).collect()
}

fn driver_of(adapter: &Device, components: &[Device]) -> Option<Registration> {
    let below = components.iter().filter(|component| component.parent == Some(adapter.node));
    let named = [adapter].into_iter().chain(below).filter(|device| device.library.is_some());
    let device = named.min_by_key(|device| device.awaits_restart)?;
    let skipped =
        (adapter.awaits_restart || device.awaits_restart).then_some(Skipped::AwaitsRestart);
    Some(Registration::new(Source::Adapter(adapter.name.clone()), device.library.clone()?, skipped))
}

fn present_devices(class: &GUID) -> Vec<Device> {
    // SAFETY: the set is used only until it is destroyed, and is invalid only if it has no member.
    unsafe {
        let set = SetupDiGetClassDevsW(class, null(), null_mut(), DIGCF_PRESENT);
        let member = |index| {
            let size = size_of::<SP_DEVINFO_DATA>() as u32;
            let mut member = SP_DEVINFO_DATA { cbSize: size, ..Default::default() };
            (SetupDiEnumDeviceInfo(set, index, &mut member) != 0).then(|| describe(set, &member))
        };
        let devices = (0..).map_while(member).collect();
        SetupDiDestroyDeviceInfoList(set);
        devices
    }
}

/// # Safety
/// `member` must be an element of the device information set `set`.
unsafe fn describe(set: HDEVINFO, member: &SP_DEVINFO_DATA) -> Device {
    let (node, mut parent, mut status, mut problem) = (member.DevInst, 0, 0, 0);
    let mut name = [0u16; LINE_LEN as usize];
    // SAFETY: as the caller promises. The name has that much room, and we own the key.
    let (has_parent, key) = unsafe {
        let (out, room) = (name.as_mut_ptr().cast(), size_of_val(&name) as u32);
        SetupDiGetDeviceRegistryPropertyW(
            set,
            member,
            SPDRP_DEVICEDESC,
            null_mut(),
            out,
            room,
            null_mut(),
        );
        CM_Get_DevNode_Status(&mut status, &mut problem, node, 0);
        let key =
            SetupDiOpenDevRegKey(set, member, DICS_FLAG_GLOBAL, 0, DIREG_DRV, KEY_QUERY_VALUE);
        let key = (key != INVALID_HANDLE_VALUE).then(|| Key::from_raw(key));
        (CM_Get_Parent(&mut parent, node, 0) == CR_SUCCESS, key)
    };
    let value = key.and_then(|key| key.get_value(value_name()).ok());
    let value = value.filter(|value| matches!(value.ty(), Type::String | Type::MultiString));
    Device {
        node,
        parent: has_parent.then_some(parent),
        name: text(&name),
        library: value.map(|value| text(value.as_wide())),
        awaits_restart: status & DN_NEED_RESTART != 0
            || status & DN_HAS_PROBLEM != 0 && problem == CM_PROB_NEED_RESTART,
    }
}

/// The registry value that names the driver. A 32-bit program on a 64-bit system has a driver of
/// its own.
fn value_name() -> &'static str {
    let mut is_wow = 0;
    // SAFETY: the call only writes to `is_wow`.
    unsafe { IsWow64Process(GetCurrentProcess(), &mut is_wow) };
    if is_wow != 0 { "OpenCLDriverNameWow" } else { "OpenCLDriverName" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_adapter_without_a_library_takes_that_of_its_first_ready_component() {
        let component = |parent, library: &str, awaits_restart| Device {
            parent: Some(parent),
            library: Some(library.into()),
            awaits_restart,
            ..Device::default()
        };
        let components = [
            component(2, "waiting.dll", true),
            component(1, "old.dll", true),
            component(1, "first.dll", false),
            component(1, "second.dll", false),
        ];
        let of = |node, library: Option<&str>| {
            let adapter = Device { node, library: library.map(String::from), ..Device::default() };
            driver_of(&adapter, &components).map(|it| (it.driver.library.unwrap(), it.skipped))
        };
        assert_eq!(of(1, Some("own.dll")), Some(("own.dll".into(), None)));
        assert_eq!(of(1, None), Some(("first.dll".into(), None)));
        assert_eq!(of(2, None), Some(("waiting.dll".into(), Some(Skipped::AwaitsRestart))));
        assert_eq!(of(3, None), None);
    }
}
