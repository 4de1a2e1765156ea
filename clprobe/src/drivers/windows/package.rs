//! Microsoft's OpenCL on Direct3D 12, which comes as an app.

use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, ERROR_SUCCESS, MAX_PATH};
use windows_sys::core::{PCWSTR, PWSTR, w};

use crate::drivers::{Registration, Source};

const FAMILY: PCWSTR = w!("Microsoft.D3DMappingLayers_8wekyb3d8bbwe");

pub fn registration() -> Option<Registration> {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let library = format!(r"{}\{architecture}\OpenCLOn12.dll", folder()?);
    Some(Registration::new(Source::Package, library, None))
}

/// The folder in which the app is installed. Wine lacks the package functions, so they are looked
/// up at run time, as the loader does.
fn folder() -> Option<String> {
    type FindPackages =
        unsafe extern "system" fn(PCWSTR, &mut u32, *mut PWSTR, &mut u32, PWSTR) -> u32;
    type FindFolder = unsafe extern "system" fn(PCWSTR, &mut u32, PWSTR) -> u32;

    let (mut count, mut length) = (0, 0);
    let (mut folder, mut room) = ([0; MAX_PATH as usize], MAX_PATH);
    // SAFETY: the functions have these types, and each buffer has the room that it is said to have.
    unsafe {
        let kernel = libloading::Library::new("kernel32.dll").ok()?;
        let find_packages = kernel.get::<FindPackages>("GetPackagesByPackageFamily").ok()?;
        let find_folder = kernel.get::<FindFolder>("GetPackagePathByFullName").ok()?;
        let status = find_packages(FAMILY, &mut count, null_mut(), &mut length, null_mut());
        (status == ERROR_INSUFFICIENT_BUFFER).then_some(())?;
        let (mut names, mut text) = (vec![null_mut(); count as usize], vec![0; length as usize]);
        let status =
            find_packages(FAMILY, &mut count, names.as_mut_ptr(), &mut length, text.as_mut_ptr());
        let name = *names.first().filter(|_| status == ERROR_SUCCESS && count > 0)?;
        (find_folder(name, &mut room, folder.as_mut_ptr()) == ERROR_SUCCESS).then_some(())?;
    }
    Some(super::wide::text(&folder))
}
