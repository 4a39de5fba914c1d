//! The entry point for live status.

use cudajvm_driver::{Error, Status, status};

natives! {
    fn statusRead(uuid: String) -> Vec<i64> {
        let sample = status::read(&uuid).map_err(|reason| Error::new(Status::NOT_SUPPORTED, reason))?;
        // The order is that of `CudaDeviceStatus.Figure`.
        let figures = [
            sample.gpu_percent.map(u64::from),
            sample.memory_percent.map(u64::from),
            sample.used_bytes,
            sample.free_bytes,
            sample.total_bytes,
            sample.celsius.map(u64::from),
            sample.power_milliwatts.map(u64::from),
            sample.power_limit_milliwatts.map(u64::from),
            sample.sm_megahertz.map(u64::from),
            sample.memory_megahertz.map(u64::from),
        ];
        Ok(figures.map(|figure| figure.and_then(|value| value.try_into().ok()).unwrap_or(-1)).into())
    }
}
