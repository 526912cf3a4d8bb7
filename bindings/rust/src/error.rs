//! Failures, and the passing of results and strings across the C interface.

use crate::sys;
use std::ffi::{CStr, CString};
use std::fmt;
use std::os::raw::c_char;

/// The result of a call.
pub type Result<T> = std::result::Result<T, Error>;

/// What kind of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A wrong type or length, an overlap, or options that do not go together.
    Argument,
    /// An expression does not parse or type-check.
    Expression,
    /// The device or its plugin lacks what the call needs.
    Unsupported,
    /// The backend or device is missing, or was lost to a fork.
    NoDevice,
    /// Host memory, device memory or the stream's scratch ran out.
    Memory,
    /// A kernel could not be compiled or loaded.
    Compile,
    /// The device or its driver failed, and outputs are unspecified.
    Device,
    /// Queued work met an index out of range, or an output that was too small.
    Data,
    /// A bug in gpuprim or in a plugin, or a status of a later version.
    Internal,
}

/// A failed call. It displays as the library's message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong, and a remedy.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Argument, message))
}

pub(crate) fn check(status: sys::gpuprim_status) -> Result<()> {
    let kind = match status {
        sys::GPUPRIM_OK => return Ok(()),
        sys::GPUPRIM_ERROR_ARGUMENT => ErrorKind::Argument,
        sys::GPUPRIM_ERROR_EXPRESSION => ErrorKind::Expression,
        sys::GPUPRIM_ERROR_UNSUPPORTED => ErrorKind::Unsupported,
        sys::GPUPRIM_ERROR_NO_DEVICE => ErrorKind::NoDevice,
        sys::GPUPRIM_ERROR_MEMORY => ErrorKind::Memory,
        sys::GPUPRIM_ERROR_COMPILE => ErrorKind::Compile,
        sys::GPUPRIM_ERROR_DEVICE => ErrorKind::Device,
        sys::GPUPRIM_ERROR_DATA => ErrorKind::Data,
        _ => ErrorKind::Internal,
    };
    // SAFETY: the message is valid until this thread's next failure.
    Err(Error::new(kind, unsafe { from_c(sys::gpuprim_last_error()) }))
}

/// What `call` leaves in its parameter, which starts as `value`.
pub(crate) fn result_of<T>(mut value: T, call: impl FnOnce(*mut T) -> sys::gpuprim_status) -> Result<T> {
    check(call(&mut value))?;
    Ok(value)
}

/// The handle that `call` leaves in its parameter.
pub(crate) fn create<T>(call: impl FnOnce(*mut *mut T) -> sys::gpuprim_status) -> Result<*mut T> {
    result_of(std::ptr::null_mut(), call)
}

pub(crate) fn to_c(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text)
        .or_else(|fault| refuse(format!("a string holds a NUL at byte {}; remove it", fault.nul_position())))
}

/// # Safety
/// `text` must be a C string.
pub(crate) unsafe fn from_c(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
