//! The benchmark's native baseline: `cudajvm-baseline DRIVER ROW...`. `tests/bench` runs it, and
//! defines the rows.

mod driver;
mod timing;

use std::ffi::{CString, c_void};
use std::hint::black_box;
use std::ptr::{self, null_mut};
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use driver::{Driver, Handle};
use timing::Rows;

const PTX: &str = include_str!("../../../examples/src/main/resources/saxpy.ptx");
const SIZES: [usize; 6] = [4 << 10, 64 << 10, 1 << 20, 16 << 20, 256 << 20, LARGEST];
const LARGEST: usize = 1 << 30;
const THREADS: usize = 8;
const BATCH: u32 = 200;
const MULTIPROCESSOR_COUNT: i32 = 16;

fn made<T: Default>(make: impl FnOnce(*mut T)) -> T {
    let mut value = T::default();
    make(&raw mut value);
    value
}

/// A kernel, a stream and two small buffers for one thread. Nothing here is ever freed.
struct Launcher<'a> {
    cuda: &'a Driver,
    kernel: Handle,
    stream: Handle,
    buffers: [u64; 2],
}

impl<'a> Launcher<'a> {
    /// Also makes the primary context current on this thread, for good.
    fn new(cuda: &'a Driver) -> Self {
        let ptx = CString::new(PTX).unwrap();
        // SAFETY: the texts are zero-terminated, and every other pointer is an output.
        unsafe {
            cuda.cuCtxSetCurrent(made(|context| cuda.cuDevicePrimaryCtxRetain(context, 0)));
            let module = made(|module| {
                cuda.cuModuleLoadDataEx(module, ptx.as_ptr(), 0, null_mut(), null_mut())
            });
            Self {
                cuda,
                kernel: made(|kernel| cuda.cuModuleGetFunction(kernel, module, c"saxpy".as_ptr())),
                stream: made(|stream| cuda.cuStreamCreateWithPriority(stream, 1, 0)),
                buffers: [(); 2].map(|()| made(|address| cuda.cuMemAlloc_v2(address, 4096))),
            }
        }
    }

    fn saxpy(&self, stream: Handle, count: u32, [x, y]: [u64; 2]) {
        let factor = 1_f32;
        let arguments: [*const c_void; 4] = [
            ptr::from_ref(&count).cast(),
            ptr::from_ref(&factor).cast(),
            ptr::from_ref(&x).cast(),
            ptr::from_ref(&y).cast(),
        ];
        let blocks = count.div_ceil(256);
        // SAFETY: these are the kernel's four arguments.
        unsafe {
            self.cuda.cuLaunchKernel(
                self.kernel,
                blocks,
                1,
                1,
                256,
                1,
                1,
                0,
                stream,
                arguments.as_ptr(),
                null_mut(),
            )
        };
    }

    fn launch(&self, times: u32) {
        (0..times).for_each(|_| self.saxpy(self.stream, 256, self.buffers));
    }

    fn wait(&self) {
        // SAFETY: the stream is live.
        unsafe { self.cuda.cuStreamSynchronize(self.stream) };
    }
}

fn launches(rows: &Rows, launcher: &Launcher<'_>) {
    let (cuda, stream) = (launcher.cuda, launcher.stream);
    rows.time_between(
        "launch",
        BATCH,
        || launcher.launch(BATCH),
        || launcher.wait(),
    );
    // As in the JVMs, the threads share the kernel and start together.
    let (kernel, ready) = (launcher.kernel.expose_provenance(), Barrier::new(THREADS));
    thread::scope(|threads| {
        for _ in (0..THREADS).filter(|_| rows.wants("launchThreads")) {
            threads.spawn(|| {
                let own = Launcher {
                    kernel: ptr::with_exposed_provenance_mut(kernel),
                    ..Launcher::new(cuda)
                };
                ready.wait();
                rows.time("launchThreads", BATCH, || {
                    own.launch(BATCH);
                    own.wait();
                });
            });
        }
    });
    // SAFETY: the handles are live, the properties say "pinned, on device 0", and the rest are outputs.
    unsafe {
        cuda.cuStreamBeginCapture_v2(stream, 2);
        launcher.launch(100);
        let captured = made(|graph| cuda.cuStreamEndCapture(stream, graph));
        let graph = made(|graph| cuda.cuGraphInstantiateWithFlags(graph, captured, 0));
        rows.time("graph", 1, || {
            cuda.cuGraphLaunch(graph, stream);
            launcher.wait();
        });

        let mut properties = [0; 22];
        (properties[0], properties[2]) = (1, 1);
        let pool = made(|pool| cuda.cuMemPoolCreate(pool, &raw const properties));
        cuda.cuMemPoolSetAttribute(pool, 4, &u64::MAX);
        let allocate_and_free = |_| {
            let address =
                made(|address| cuda.cuMemAllocFromPoolAsync(address, 64 << 20, pool, stream));
            cuda.cuMemFreeAsync(address, stream);
        };
        rows.time_between(
            "pool",
            BATCH,
            || (0..BATCH).for_each(allocate_and_free),
            || launcher.wait(),
        );
    }
}

fn copies(rows: &Rows, launcher: &Launcher<'_>) {
    let (cuda, stream) = (launcher.cuda, launcher.stream);
    let mut ordinary = vec![1_u8; LARGEST];
    let ordinary = ordinary.as_mut_ptr();
    // SAFETY: all three blocks of memory have the largest size, and the other pointers are outputs.
    unsafe {
        let device = made(|address| cuda.cuMemAlloc_v2(address, LARGEST));
        let pinned = made(|address| cuda.cuMemHostAlloc(address, LARGEST, 1));
        for bytes in SIZES {
            for (up, down, host) in [
                ("upload", "download", ordinary),
                ("pinnedUpload", "pinnedDownload", pinned),
            ] {
                rows.time(&format!("{up}:{bytes}"), 1, || {
                    cuda.cuMemcpyHtoD_v2(device, host, bytes)
                });
                rows.time(&format!("{down}:{bytes}"), 1, || {
                    cuda.cuMemcpyDtoH_v2(host, device, bytes)
                });
            }
            rows.time(&format!("asyncUpload:{bytes}"), 1, || {
                cuda.cuMemcpyHtoDAsync_v2(device, pinned, bytes, stream);
                launcher.wait();
            });
            rows.time(&format!("asyncDownload:{bytes}"), 1, || {
                cuda.cuMemcpyDtoHAsync_v2(pinned, device, bytes, stream);
                launcher.wait();
            });
        }
        rows.time(&format!("job:{LARGEST}"), 1, || {
            cuda.cuMemcpyHtoD_v2(device, ordinary, LARGEST);
            launcher.saxpy(null_mut(), (LARGEST / 4) as u32, [device; 2]);
            cuda.cuMemcpyDtoH_v2(ordinary, device, LARGEST);
        });
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments
        .next()
        .ok_or("usage: cudajvm-baseline DRIVER ROW...")?;
    let rows = Rows(arguments.collect());

    let start = Instant::now();
    let cuda = &Driver::load(&path)?;
    // SAFETY: the one pointer is an output.
    let attribute =
        || made(|value| unsafe { cuda.cuDeviceGetAttribute(value, MULTIPROCESSOR_COUNT, 0) });
    // SAFETY: the call takes no pointer.
    unsafe { cuda.cuInit(0) };
    attribute();
    if rows.wants("start") {
        println!("start\t{}", start.elapsed().as_nanos());
        return Ok(());
    }
    rows.time("attribute", 1000, || {
        (0..1000).for_each(|_| _ = black_box(attribute()))
    });

    let launcher = Launcher::new(cuda);
    launches(&rows, &launcher);
    if rows.0.iter().any(|row| row.contains(':')) {
        copies(&rows, &launcher);
    }
    Ok(())
}
