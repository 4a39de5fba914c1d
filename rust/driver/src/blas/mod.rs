//! cuBLAS, loaded at run time for its matrix product. All of its foreign calls are here.

use std::ffi::{c_char, c_int, c_void};
use std::fmt;
use std::path::{self, Path, PathBuf};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use cudarc::driver::sys::CUstream;
use libloading::Library;

use crate::api::copy_text;
use crate::error::{Version, root_cause};
use crate::search::{CUBLAS, Search};
use crate::{Error, Result, Status, Stream};

const HOW_TO_INSTALL: &str = "Install it with pip install nvidia-cublas (for a CUDA 12 driver, \
    nvidia-cublas-cu12), with conda install libcublas, or with the CUDA Toolkit. If it is \
    elsewhere, name its file with -Dcudajvm.cublas";

const NOT_INITIALIZED: c_int = 1;
const ALLOC_FAILED: c_int = 3;
const INTERNAL_ERROR: c_int = 14;

const COMPUTE_32F: c_int = 68;
const COMPUTE_64F: c_int = 70;
const DEFAULT_ALGORITHM: c_int = -1;
/// Without it, the parts of a split sum may be added up in 16 bits.
const DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;

type Handle = *mut c_void;
type Scalar = *const c_void;

/// The type of a matrix's elements, as a `cudaDataType`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct ElementType(pub c_int);

const DOUBLE: ElementType = ElementType(1);

/// A batch of row-major matrices in device memory.
pub struct Matrices {
    /// Where the first one starts.
    pub address: u64,
    /// The type of their elements.
    pub element: ElementType,
    /// The elements from the start of one to the start of the next.
    pub stride: i64,
}

/// `c = alpha a b + beta c`, with `a` of `m` × `k` and `b` of `k` × `n` once transposed.
#[expect(missing_docs, reason = "the names are those of BLAS")]
pub struct Product {
    pub a: Matrices,
    pub b: Matrices,
    pub c: Matrices,
    pub is_a_transposed: bool,
    pub is_b_transposed: bool,
    pub m: i32,
    pub n: i32,
    pub k: i32,
    pub batch: i32,
    pub alpha: f64,
    pub beta: f64,
}

struct Api {
    property: unsafe extern "C" fn(c_int, *mut u32) -> c_int,
    status_name: unsafe extern "C" fn(c_int) -> *const c_char,
    create: unsafe extern "C" fn(*mut Handle) -> c_int,
    set_math_mode: unsafe extern "C" fn(Handle, c_int) -> c_int,
    set_stream: unsafe extern "C" fn(Handle, CUstream) -> c_int,
    set_workspace: unsafe extern "C" fn(Handle, u64, usize) -> c_int,
    gemm: Gemm,
}

#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, c_int, c_int,
    Scalar, u64, ElementType, c_int, i64, u64, ElementType, c_int, i64,
    Scalar, u64, ElementType, c_int, i64,
    c_int, c_int, c_int,
) -> c_int;

/// A loaded cuBLAS. It is never unloaded, and may be used by several threads at once.
pub struct Blas {
    path: PathBuf,
    version: u32,
    api: Api,
    /// Handles, each with its device's number. A call takes one for itself, so that none waits for
    /// another's launch into a full queue.
    idle: Mutex<Vec<(usize, usize)>>,
}

impl Blas {
    /// Loads the library that is named, or else the first installed one that runs on a driver of
    /// this version.
    pub fn find(explicit: Option<PathBuf>, driver_version: u32) -> Result<Self> {
        let search = Search::new(&CUBLAS, explicit, |name| std::env::var_os(name));
        let mut broken = Vec::new();
        for path in search.libraries() {
            match Self::load(&path, driver_version) {
                Ok(blas) => return Ok(blas),
                Err(cause) => broken.push(format!("{}: {cause}", path.display())),
            }
        }
        let message = if search.is_explicit() {
            format!(
                "The cuBLAS named by cudajvm.cublas is not usable, and no other is tried while that is set: {}",
                broken.concat()
            )
        } else {
            let places = [search.describe(), broken].concat().join("\n  ");
            format!("No usable cuBLAS was found. Looked in:\n  {places}\n{HOW_TO_INSTALL}.")
        };
        Err(Error::new(Status::NOT_FOUND, message))
    }

    fn load(path: &Path, driver_version: u32) -> std::result::Result<Self, String> {
        let path = path::absolute(path).map_err(|error| error.to_string())?;
        // cuBLAS needs its other half by bare name, which finds a library that is loaded already.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let other_half = path.with_file_name(name.replacen("cublas", "cublasLt", 1));
        if other_half.is_file() {
            open(&other_half)?;
        }
        let library = open(&path)?;
        macro_rules! symbol {
            ($name:literal) => {
                // SAFETY: each field's type is the prototype in cublas_api.h, and the library stays loaded.
                *unsafe { library.get($name.as_bytes()) }
                    .map_err(|_| concat!("it lacks ", $name, ", so it is not cuBLAS 11.5 or later"))?
            };
        }
        let api = Api {
            property: symbol!("cublasGetProperty"),
            status_name: symbol!("cublasGetStatusName"),
            create: symbol!("cublasCreate_v2"),
            set_math_mode: symbol!("cublasSetMathMode"),
            set_stream: symbol!("cublasSetStream_v2"),
            set_workspace: symbol!("cublasSetWorkspace_v2"),
            gemm: symbol!("cublasGemmStridedBatchedEx"),
        };
        let [major, minor] = [0, 1].map(|property| {
            let mut number = 0;
            // SAFETY: it writes one integer.
            unsafe { (api.property)(property, &raw mut number) };
            number
        });
        if major > driver_version / 1000 {
            let driver = Version(driver_version);
            return Err(format!(
                "it is for CUDA {major}, but the driver has {driver}"
            ));
        }
        Ok(Self {
            path,
            version: major * 1000 + minor * 10,
            api,
            idle: Mutex::default(),
        })
    }

    /// Queues a product, which may use the `workspace_bytes` at `workspace` until it ends. Matrices
    /// that are not where the product says fault the GPU, not the host.
    pub fn multiply(
        &self,
        stream: &Stream,
        product: &Product,
        workspace: u64,
        workspace_bytes: usize,
    ) -> Result<()> {
        let device = stream.device();
        if device.driver().is_emulator() {
            return Err(Error::new(
                Status::NOT_SUPPORTED,
                "The emulator can't run cuBLAS",
            ));
        }
        let queued = device.with_context(|| {
            self.enqueue(
                device.ordinal(),
                stream.raw(),
                product,
                workspace,
                workspace_bytes,
            )
        })?;
        queued.map_err(|error| {
            device
                .fault()
                .unwrap_or_else(|| device.with_free_memory(error))
        })
    }

    /// The device's context is current, and the stream is in it.
    fn enqueue(
        &self,
        device: usize,
        stream: CUstream,
        product: &Product,
        workspace: u64,
        workspace_bytes: usize,
    ) -> Result<()> {
        let handle = self.take_handle(device)?;
        // SAFETY: no other thread has the handle. Setting the stream resets the workspace, so it comes first.
        let outcome = unsafe {
            self.check((self.api.set_stream)(handle, stream))
                .and_then(|()| {
                    self.check((self.api.set_workspace)(handle, workspace, workspace_bytes))
                })
                .and_then(|()| self.check(self.gemm(handle, product)))
        };
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.push((device, handle.expose_provenance()));
        outcome
    }

    fn take_handle(&self, device: usize) -> Result<Handle> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(at) = idle.iter().rposition(|&(owner, _)| owner == device) {
            return Ok(ptr::with_exposed_provenance_mut(idle.swap_remove(at).1));
        }
        drop(idle);
        let mut handle = ptr::null_mut();
        // SAFETY: the pointer is an output, and the second call gets the handle that the first made.
        unsafe {
            match (self.api.create)(&raw mut handle) {
                // On a full device, which status it gives depends on how far it got.
                status @ (NOT_INITIALIZED | INTERNAL_ERROR) => {
                    return Err(self.failure(Status::OUT_OF_MEMORY, status));
                }
                status => self.check(status)?,
            }
            self.check((self.api.set_math_mode)(
                handle,
                DISALLOW_REDUCED_PRECISION_REDUCTION,
            ))?;
        }
        Ok(handle)
    }

    /// cuBLAS is column-major, and so sees each matrix transposed: it is asked for cᵀ = bᵀ aᵀ.
    ///
    /// # Safety
    /// The handle is live, and no other thread uses it.
    unsafe fn gemm(&self, handle: Handle, product: &Product) -> c_int {
        let Product {
            a, b, c, m, n, k, ..
        } = product;
        let a_pitch = if product.is_a_transposed { m } else { k };
        let b_pitch = if product.is_b_transposed { k } else { n };
        let doubles = [product.alpha, product.beta];
        let floats = doubles.map(|factor| factor as f32);
        let (compute, [alpha, beta]): (_, [Scalar; 2]) = if a.element == DOUBLE {
            (
                COMPUTE_64F,
                doubles.each_ref().map(|it| ptr::from_ref(it).cast()),
            )
        } else {
            (
                COMPUTE_32F,
                floats.each_ref().map(|it| ptr::from_ref(it).cast()),
            )
        };
        // SAFETY: the two factors have the type of the computation, and are read during the call.
        #[rustfmt::skip]
        let status = unsafe {
            (self.api.gemm)(
                handle, product.is_b_transposed.into(), product.is_a_transposed.into(), *n, *m, *k,
                alpha, b.address, b.element, *b_pitch, b.stride, a.address, a.element, *a_pitch, a.stride,
                beta, c.address, c.element, *n, c.stride,
                product.batch, compute, DEFAULT_ALGORITHM,
            )
        };
        status
    }

    fn check(&self, status: c_int) -> Result<()> {
        match status {
            0 => Ok(()),
            ALLOC_FAILED => Err(self.failure(Status::OUT_OF_MEMORY, status)),
            _ => Err(self.failure(Status::UNKNOWN, status)),
        }
    }

    fn failure(&self, result: Status, status: c_int) -> Error {
        // SAFETY: any number is accepted, and the answer is null or a static string.
        let name = unsafe { copy_text((self.api.status_name)(status)) };
        let name = name.unwrap_or_else(|| format!("status {status}"));
        Error::new(
            result,
            format!("A matrix product failed with {name} in {self}"),
        )
    }
}

impl fmt::Display for Blas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "cuBLAS {} ({})",
            Version(self.version),
            self.path.display()
        )
    }
}

fn open(path: &Path) -> std::result::Result<&'static Library, String> {
    // SAFETY: this runs the initialisers of a library that the user installed or named as cuBLAS.
    let library = unsafe { Library::new(path) }.map_err(|error| root_cause(&error))?;
    Ok(Box::leak(Box::new(library)))
}

#[cfg(all(test, target_os = "linux"))]
mod tests;
