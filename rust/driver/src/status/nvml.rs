//! NVML, the management library that comes with the driver.
//!
//! It is separate from CUDA, and numbers devices in its own way whatever `CUDA_VISIBLE_DEVICES`
//! says, so devices are found by UUID.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::PcieUtilCounter;
use nvml_wrapper::enums::device::{SampleValue, UsedGpuMemory};
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::struct_wrappers::device::{MemoryInfo, Utilization};
use nvml_wrapper::structs::device::FieldId;
use nvml_wrapper::{Device, Nvml};

use super::xids::{XidLog, Xids};
use super::{FIGURES, Figure, Process, Sample};
use crate::error::root_cause;
use crate::installed::candidates;
use crate::lock;

/// The name without a version exists only where development packages are installed.
const LIBRARY: &str = if cfg!(windows) {
    "nvml.dll"
} else {
    "libnvidia-ml.so.1"
};

/// NVML watches the link for 20 ms in each direction, which a caller that polls often is spared.
const TRAFFIC_LIFETIME: Duration = Duration::from_secs(1);

pub(super) struct Monitor {
    nvml: &'static Nvml,
    /// By the UUID of a whole GPU, which its MIG instances share.
    histories: Mutex<HashMap<String, Arc<History>>>,
}

/// What is kept of a GPU from one sample to the next.
struct History {
    xids: Result<Mutex<XidLog>, String>,
    traffic: Mutex<Option<(Instant, Option<Traffic>)>>,
}

/// In bytes a second.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    pub sent: u64,
    pub received: u64,
}

/// A device as NVML knows it, with its parent if it is a MIG instance.
struct Found {
    device: Device<'static>,
    parent: Option<(Device<'static>, String)>,
    history: Arc<History>,
}

impl Monitor {
    pub fn shared() -> Result<&'static Self, String> {
        static MONITOR: OnceLock<Result<Monitor, String>> = OnceLock::new();
        let monitor = MONITOR.get_or_init(|| {
            let mut attempts = candidates(LIBRARY).map(|library| Self::open(&library));
            let by_name = attempts.next().expect("the bare name is always tried");
            by_name.or_else(|reason| attempts.find_map(Result::ok).ok_or(reason))
        });
        monitor.as_ref().map_err(String::clone)
    }

    fn open(library: &OsStr) -> Result<Self, String> {
        let nvml = Nvml::builder().lib_path(library).init().map_err(|error| {
            format!(
                "NVML ({}) is not usable: {}. It comes with the NVIDIA driver; \
                 a container needs the `utility` driver capability.",
                library.display(),
                root_cause(&error)
            )
        })?;
        Ok(Self {
            nvml: Box::leak(Box::new(nvml)),
            histories: Mutex::default(),
        })
    }

    fn find(&self, uuid: &str) -> Result<Found, String> {
        let with_prefix = |prefix| self.nvml.device_by_uuid(format!("{prefix}-{uuid}"));
        let device = with_prefix("GPU")
            .or_else(|error| with_prefix("MIG").map_err(|_| error))
            .map_err(|error| format!("NVML cannot find GPU-{uuid}: {error}"))?;
        let parent = device.mig_parent_device().ok().and_then(|parent| {
            let uuid = parent.uuid().ok()?.trim_start_matches("GPU-").to_owned();
            Some((parent, uuid))
        });
        let (whole, whole_uuid) = parent.as_ref().map_or((&device, uuid), |(it, id)| (it, id));
        let mut histories = lock(&self.histories);
        let history = histories.entry(whole_uuid.to_owned()).or_insert_with(|| {
            Arc::new(History {
                xids: XidLog::start(self.nvml, whole).map(Mutex::new),
                traffic: Mutex::default(),
            })
        });
        let history = Arc::clone(history);
        Ok(Found {
            device,
            parent,
            history,
        })
    }

    pub fn read(
        &self,
        uuid: &str,
        has_context: bool,
        wanted: impl Fn(&Figure) -> bool,
    ) -> Result<Sample, String> {
        let found = self.find(uuid)?;
        let gpu = Gpu::new(&found.device, &found.history, has_context);
        if let Err(error @ NvmlError::GpuLost) = gpu.memory_or_error() {
            return Err(format!("NVML cannot read GPU-{uuid}: {error}"));
        }
        let parent = (found.parent.as_ref()).map(|(it, _)| Gpu::new(it, &found.history, false));
        let gpu = Gpu {
            is_instance: parent.is_some(),
            ..gpu
        };
        let value = |figure: &Figure| {
            let inherited = parent.as_ref().filter(|_| figure.is_inherited);
            (figure.read)(&gpu).or_else(|| (figure.read)(inherited?))
        };
        Ok(Sample {
            figures: (FIGURES.iter().map(|it| wanted(it).then(|| value(it))?)).collect(),
            processes: gpu.processes().map(<[_]>::to_vec),
            driver_release: self.nvml.sys_driver_version().ok(),
            parent_uuid: found.parent.as_ref().map(|(_, uuid)| uuid.clone()),
        })
    }

    pub fn xids(&self, uuid: &str, first: u64) -> Result<Xids, String> {
        let history = self.find(uuid)?.history;
        Ok(lock(history.xids.as_ref()?).since(first))
    }
}

/// One sample in the making. A call that serves several figures is made once.
pub(super) struct Gpu<'a> {
    pub nvml: &'a Device<'static>,
    history: &'a History,
    has_context: bool,
    is_instance: bool,
    memory: OnceCell<Result<MemoryInfo, NvmlError>>,
    utilization: OnceCell<Option<Utilization>>,
    reasons: OnceCell<Option<ThrottleReasons>>,
    processes: OnceCell<Option<Vec<Process>>>,
    xids: OnceCell<Option<Xids>>,
}

impl<'a> Gpu<'a> {
    fn new(nvml: &'a Device<'static>, history: &'a History, has_context: bool) -> Self {
        Self {
            nvml,
            history,
            has_context,
            is_instance: false,
            memory: OnceCell::new(),
            utilization: OnceCell::new(),
            reasons: OnceCell::new(),
            processes: OnceCell::new(),
            xids: OnceCell::new(),
        }
    }

    fn memory_or_error(&self) -> &Result<MemoryInfo, NvmlError> {
        self.memory.get_or_init(|| self.nvml.memory_info())
    }

    pub fn memory(&self) -> Option<&MemoryInfo> {
        self.memory_or_error().as_ref().ok()
    }

    pub fn utilization(&self) -> Option<&Utilization> {
        let read = || self.nvml.utilization_rates().ok();
        self.utilization.get_or_init(read).as_ref()
    }

    pub fn is_held_by(&self, reason: ThrottleReasons) -> Option<u8> {
        let read = || self.nvml.current_throttle_reasons().ok();
        Some(
            self.reasons
                .get_or_init(read)
                .as_ref()?
                .contains(reason)
                .into(),
        )
    }

    pub fn field(&self, id: u32) -> Option<f64> {
        let sample = self.nvml.field_values_for(&[FieldId(id)]).ok()?.pop()?;
        Some(match sample.ok()?.value.ok()? {
            SampleValue::F64(value) => value,
            SampleValue::U32(value) => value.into(),
            SampleValue::U64(value) => value as f64,
            SampleValue::I64(value) => value as f64,
        })
    }

    fn processes(&self) -> Option<&[Process]> {
        let read = || {
            let mut all = self.nvml.running_compute_processes().ok()?;
            all.extend(self.nvml.running_graphics_processes().unwrap_or_default());
            all.sort_by_key(|process| process.pid);
            all.dedup_by_key(|process| process.pid);
            let processes = all.into_iter().map(|process| Process {
                pid: process.pid,
                bytes: match process.used_gpu_memory {
                    UsedGpuMemory::Used(bytes) => Some(bytes),
                    UsedGpuMemory::Unavailable => None,
                },
            });
            Some(processes.collect())
        };
        self.processes.get_or_init(read).as_deref()
    }

    /// In a container NVML may give the host's ids, and then a process can't find itself.
    pub fn own_bytes(&self) -> Option<u64> {
        let own = (self.processes()?.iter()).find(|process| process.pid == std::process::id());
        own.map_or((!self.has_context).then_some(0), |process| process.bytes)
    }

    pub fn traffic(&self) -> Option<Traffic> {
        if self.is_instance {
            return None;
        }
        let mut last = lock(&self.history.traffic);
        if let Some((_, traffic)) = last.filter(|(time, _)| time.elapsed() < TRAFFIC_LIFETIME) {
            return traffic;
        }
        let rate = |counter| Some(u64::from(self.nvml.pcie_throughput(counter).ok()?) * 1024);
        let traffic = (rate(PcieUtilCounter::Send).zip(rate(PcieUtilCounter::Receive)))
            .map(|(sent, received)| Traffic { sent, received });
        *last = Some((Instant::now(), traffic));
        traffic
    }

    pub fn xids(&self) -> Option<&Xids> {
        let read = || Some(lock(self.history.xids.as_ref().ok()?).since(0));
        self.xids.get_or_init(read).as_ref()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests;
