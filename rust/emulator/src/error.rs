//! The driver's result codes, and the words that the emulator adds to a failure.

use std::ffi::CStr;
use std::panic::{self, AssertUnwindSafe};

pub type Result<T> = std::result::Result<T, Error>;

/// A `CUresult`. Any number is allowed, since a test may inject one that no driver knows yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(pub u32);

/// A failed call: the code that a GPU's driver would give, and what only an emulator can tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    /// Empty where the code says it all.
    pub explanation: String,
}

impl Code {
    pub const SUCCESS: Code = Code(0);

    pub fn because(self, explanation: impl Into<String>) -> Error {
        Error {
            code: self,
            explanation: explanation.into(),
        }
    }

    /// The name and description that `cuGetErrorName` and `cuGetErrorString` give.
    pub fn texts(self) -> Option<(&'static CStr, &'static CStr)> {
        if self == Code::SUCCESS {
            return Some((c"CUDA_SUCCESS", c"no error"));
        }
        let &(_, name, description) = TEXTS.iter().find(|(code, ..)| *code == self)?;
        Some((name, description))
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Error {
        code.because("")
    }
}

/// Fails with `INVALID_VALUE` unless an argument meets its condition.
pub fn require(condition: bool) -> Result<()> {
    if condition {
        Ok(())
    } else {
        Err(Code::INVALID_VALUE.into())
    }
}

/// The error for something that a GPU does and the emulator does not.
pub fn not_emulated(what: &str) -> Error {
    Code::NOT_SUPPORTED.because(format!("the emulator does not support {what}"))
}

/// Runs `work`, and turns a panic into an error: it must not unwind into C, nor end a worker.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message = owned
            .or(payload.downcast_ref::<&str>().copied())
            .unwrap_or("a panic");
        Err(Code::UNKNOWN.because(format!("a defect in the emulator: {message}")))
    })
}

const fn c_text(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the text must end with its only zero"),
    }
}

macro_rules! codes {
    ($($number:literal $name:ident $description:literal)*) => {
        impl Code {
            $(pub const $name: Code = Code($number);)*
        }

        const TEXTS: &[(Code, &CStr, &CStr)] = &[$(
            (Code::$name, c_text(concat!("CUDA_ERROR_", stringify!($name), "\0")), $description),
        )*];
    };
}

// Those that the emulator gives, and those that a test is likely to inject.
codes! {
    1 INVALID_VALUE c"invalid argument"
    2 OUT_OF_MEMORY c"out of memory"
    3 NOT_INITIALIZED c"initialization error"
    4 DEINITIALIZED c"driver shutting down"
    5 PROFILER_DISABLED c"profiler disabled while using external profiling tool"
    34 STUB_LIBRARY c"CUDA driver is a stub library"
    46 DEVICE_UNAVAILABLE c"CUDA-capable device(s) is/are busy or unavailable"
    100 NO_DEVICE c"no CUDA-capable device is detected"
    101 INVALID_DEVICE c"invalid device ordinal"
    200 INVALID_IMAGE c"device kernel image is invalid"
    201 INVALID_CONTEXT c"invalid device context"
    205 MAP_FAILED c"mapping of buffer object failed"
    206 UNMAP_FAILED c"unmapping of buffer object failed"
    209 NO_BINARY_FOR_GPU c"no kernel image is available for execution on the device"
    214 ECC_UNCORRECTABLE c"uncorrectable ECC error encountered"
    215 UNSUPPORTED_LIMIT c"limit is not supported on this architecture"
    216 CONTEXT_ALREADY_IN_USE c"exclusive-thread device already in use by a different thread"
    217 PEER_ACCESS_UNSUPPORTED c"peer access is not supported between these two devices"
    218 INVALID_PTX c"a PTX JIT compilation failed"
    220 NVLINK_UNCORRECTABLE c"uncorrectable NVLink error detected during the execution"
    221 JIT_COMPILER_NOT_FOUND c"PTX JIT compiler library not found"
    222 UNSUPPORTED_PTX_VERSION c"the provided PTX was compiled with an unsupported toolchain."
    300 INVALID_SOURCE c"device kernel source is invalid"
    301 FILE_NOT_FOUND c"file not found"
    302 SHARED_OBJECT_SYMBOL_NOT_FOUND c"shared object symbol not found"
    303 SHARED_OBJECT_INIT_FAILED c"shared object initialization failed"
    304 OPERATING_SYSTEM c"OS call failed or operation not supported on this OS"
    400 INVALID_HANDLE c"invalid resource handle"
    401 ILLEGAL_STATE c"the operation cannot be performed in the present state"
    500 NOT_FOUND c"named symbol not found"
    600 NOT_READY c"device not ready"
    700 ILLEGAL_ADDRESS c"an illegal memory access was encountered"
    701 LAUNCH_OUT_OF_RESOURCES c"too many resources requested for launch"
    702 LAUNCH_TIMEOUT c"the launch timed out and was terminated"
    704 PEER_ACCESS_ALREADY_ENABLED c"peer access is already enabled"
    705 PEER_ACCESS_NOT_ENABLED c"peer access has not been enabled"
    708 PRIMARY_CONTEXT_ACTIVE c"cannot set while device is active in this process"
    709 CONTEXT_IS_DESTROYED c"context is destroyed"
    710 ASSERT c"device-side assert triggered"
    711 TOO_MANY_PEERS c"peer mapping resources exhausted"
    712 HOST_MEMORY_ALREADY_REGISTERED c"part or all of the requested memory range is already mapped"
    713 HOST_MEMORY_NOT_REGISTERED c"pointer does not correspond to a registered memory region"
    714 HARDWARE_STACK_ERROR c"hardware stack error"
    715 ILLEGAL_INSTRUCTION c"an illegal instruction was encountered"
    716 MISALIGNED_ADDRESS c"misaligned address"
    717 INVALID_ADDRESS_SPACE c"operation not supported on global/shared address space"
    718 INVALID_PC c"invalid program counter"
    719 LAUNCH_FAILED c"unspecified launch failure"
    720 COOPERATIVE_LAUNCH_TOO_LARGE c"too many blocks in cooperative launch"
    800 NOT_PERMITTED c"operation not permitted"
    801 NOT_SUPPORTED c"operation not supported"
    802 SYSTEM_NOT_READY c"system not yet initialized"
    803 SYSTEM_DRIVER_MISMATCH c"system has unsupported display driver / cuda driver combination"
    804 COMPAT_NOT_SUPPORTED_ON_DEVICE c"forward compatibility was attempted on non supported HW"
    900 STREAM_CAPTURE_UNSUPPORTED c"operation not permitted when stream is capturing"
    901 STREAM_CAPTURE_INVALIDATED c"operation failed due to a previous error during capture"
    902 STREAM_CAPTURE_MERGE c"operation would result in a merge of separate capture sequences"
    903 STREAM_CAPTURE_UNMATCHED c"capture was not ended in the same stream as it began"
    904 STREAM_CAPTURE_UNJOINED c"capturing stream has unjoined work"
    905 STREAM_CAPTURE_ISOLATION c"dependency created on uncaptured work in another stream"
    906 STREAM_CAPTURE_IMPLICIT c"operation would make the legacy stream depend on a capturing blocking stream"
    907 CAPTURED_EVENT c"operation not permitted on an event last recorded in a capturing stream"
    908 STREAM_CAPTURE_WRONG_THREAD c"attempt to terminate a thread-local capture sequence from another thread"
    910 GRAPH_EXEC_UPDATE_FAILURE c"the graph update was not performed because it included changes which violated constraints specific to instantiated graph update"
    912 INVALID_CLUSTER_SIZE c"a kernel launch error has occurred due to cluster misconfiguration"
    999 UNKNOWN c"unknown error"
}
