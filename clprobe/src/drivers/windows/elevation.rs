use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetSidSubAuthorityCount, GetTokenInformation, SECURITY_MAX_SID_SIZE,
    TOKEN_MANDATORY_LABEL, TOKEN_QUERY, TokenIntegrityLevel,
};
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_MEDIUM_RID;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Whether this process runs as administrator.
pub fn is_elevated() -> bool {
    integrity_level().is_some_and(|level| level > SECURITY_MANDATORY_MEDIUM_RID.cast_unsigned())
}

fn integrity_level() -> Option<u32> {
    #[repr(C)]
    struct Reply(TOKEN_MANDATORY_LABEL, [u8; SECURITY_MAX_SID_SIZE as usize]);

    let (mut token, mut size) = (null_mut(), size_of::<Reply>() as u32);
    let mut reply = Reply(TOKEN_MANDATORY_LABEL::default(), [0; SECURITY_MAX_SID_SIZE as usize]);
    // SAFETY: we own the token, the reply has that size, and its label points to a SID inside it.
    unsafe {
        (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) != 0).then_some(())?;
        let (token, out) = (OwnedHandle::from_raw_handle(token), (&raw mut reply).cast());
        (GetTokenInformation(token.as_raw_handle(), TokenIntegrityLevel, out, size, &mut size)
            != 0)
            .then_some(())?;
        let sid = reply.0.Label.Sid;
        let last = (*GetSidSubAuthorityCount(sid)).checked_sub(1)?;
        Some(*GetSidSubAuthority(sid, last.into()))
    }
}
