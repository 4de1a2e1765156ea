//! A worker is in a job object, which Windows ends when the tool's handle to it closes.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::{Child, Command, ExitStatus};
use std::ptr::null;

use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// A worker and every process that it starts. Dropping the value kills them all.
pub struct ProcessTree(OwnedHandle);

impl ProcessTree {
    /// A worker starts nothing before it has read what to do, and by then it is in the job object.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let tree = Self::new()?;
        let child = command.spawn()?;
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(tree.0.as_raw_handle(), child.as_raw_handle()) })?;
        Ok((child, tree))
    }

    fn new() -> io::Result<Self> {
        // SAFETY: the result is null, or a handle that we own.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and the structure is that class's.
        check(unsafe {
            SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
        })?;
        Ok(Self(job))
    }
}

fn check(success: i32) -> io::Result<()> {
    if success != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether the exit status is the code of an unhandled exception. Such a code starts with 0x8 for a
/// warning, 0xC for an error, or 0xE for a language's own exception.
pub fn is_crash(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| matches!(code.cast_unsigned() >> 28, 0x8 | 0xC | 0xE))
}

pub fn copy_of_stdout() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

/// Keeps a crash or a bad DLL from opening a dialog, which would wait for a click.
pub fn crash_quietly() {
    // SAFETY: the call only sets flags of this process.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX)
    };
}

/// Only gives stdin's further lines, because the job object ends the worker with its parent. A thread that waited on
/// stdin, as on Unix, would hang each DLL whose C runtime examines that handle as it loads.
pub fn end_with_the_tool() -> impl Iterator<Item = String> {
    std::io::stdin().lines().map_while(Result::ok)
}

/// `exit` would run the drivers' `DllMain`, which may crash or hang, and `abort` is reported as a crash.
pub fn end_at_once() -> ! {
    // SAFETY: the call only ends this process.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    std::process::exit(0)
}
