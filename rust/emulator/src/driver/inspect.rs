//! What tests may change and see. None of it needs or makes a context.

use cudajvm_ptx::Capability;

use super::Call;
use crate::checks::Selection;
use crate::handle::Handle;
use crate::monitor::Outcome;

impl Call {
    pub fn set_devices(mut self, classes: Vec<Capability>) -> Outcome<()> {
        self.check_start_up("devices", classes == self.state.settings.devices)?;
        self.state.settings.devices = classes;
        Ok(())
    }

    pub fn set_driver_version(mut self, version: u32) -> Outcome<()> {
        self.check_start_up(
            "driverVersion",
            version == self.state.settings.driver_version,
        )?;
        self.state.settings.driver_version = version;
        Ok(())
    }

    pub fn set_checks(self, selection: Selection) -> Outcome<()> {
        self.check_start_up("check", selection == self.driver.checker.selection())?;
        self.driver.checker.select(selection);
        Ok(())
    }

    /// Repeating a setting is fine: every class loader that shares the library passes them all.
    fn check_start_up(&self, key: &str, unchanged: bool) -> Outcome<()> {
        if unchanged || self.state.devices.is_empty() {
            return Ok(());
        }
        Err(format!("{key} cannot change once the emulator has started"))
    }

    /// What is already allocated stays, even if it no longer fits.
    pub fn set_memory_size(mut self, bytes: u64) {
        self.state.settings.memory_bytes = bytes;
    }

    /// The bytes in use on a device, and its size.
    pub fn memory_in_use(self, device: usize) -> Option<(u64, u64)> {
        let total = self.state.settings.memory_bytes;
        (device < self.state.settings.devices.len())
            .then(|| (total - self.free_bytes(device), total))
    }

    pub fn active_contexts(self) -> Vec<usize> {
        let devices = &self.state.devices;
        (0..devices.len())
            .filter(|&device| devices[device].context.is_some())
            .collect()
    }

    /// Leaves a stream out of the live resources. It may have been destroyed meanwhile.
    pub fn retire_stream(mut self, stream: Handle) {
        if let Ok(stream) = self.state.streams.get_mut(stream) {
            stream.is_retired = true;
        }
    }

    /// What the application has made and not yet released.
    pub fn live_resources(self) -> [(&'static str, u64); 10] {
        let state = &self.state;
        let streams = state
            .streams
            .values()
            .filter(|stream| !stream.is_legacy() && !stream.is_retired);
        [
            ("deviceAllocations", state.buffers.len() as u64),
            (
                "deviceBytes",
                state.buffers.values().map(|buffer| buffer.size).sum(),
            ),
            ("pinnedAllocations", state.pinned.len() as u64),
            (
                "pinnedBytes",
                state
                    .pinned
                    .values()
                    .map(|pinned| pinned.block.len() as u64)
                    .sum(),
            ),
            ("streams", streams.count() as u64),
            ("events", state.events.len() as u64),
            ("modules", state.modules.len() as u64),
            (
                "textureObjects",
                self.driver.memory.texture_objects.count() as u64,
            ),
            ("links", state.links.len() as u64),
            (
                "graphs",
                (state.graphs.len() + state.executables.len()) as u64,
            ),
        ]
    }
}
