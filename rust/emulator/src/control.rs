//! Requests from tests: settings, faults on demand, and figures for finding leaks.

use cudajvm_ptx::Capability;

use crate::checks::{Selection, Suppression, last_task, parse_time_limit, set_background};
use crate::driver::Driver;
use crate::handle::Handle;
use crate::lock;
use crate::monitor::Outcome;
use crate::reported::Reported;

/// As many as have a PCI bus number of their own.
const MAX_DEVICES: usize = 256;

/// What the emulator pretends to be.
pub struct Settings {
    pub devices: Vec<Capability>,
    /// Of each device.
    pub memory_bytes: u64,
    pub driver_version: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let h100 = Capability { major: 9, minor: 0 };
        Settings {
            devices: vec![h100],
            memory_bytes: 8 << 30,
            driver_version: 13_000,
        }
    }
}

/// Carries out one request, and gives the reply or the complaint.
pub fn control(driver: &'static Driver, key: &str, value: &str) -> Outcome<String> {
    let value = value.trim();
    let monitor = || lock(&driver.monitor);
    match key {
        "devices" => driver.inspect().set_devices(parse_devices(value)?)?,
        "driverVersion" => driver.inspect().set_driver_version(parse_version(value)?)?,
        "memory" => driver.inspect().set_memory_size(parse_size(value)?),
        "hide" => monitor().hide(items(value))?,
        "fail" => monitor().fail(items(value))?,
        "reset" => monitor().clear_failures(),
        "lastFailed" => return Ok(monitor().last_failed.to_owned()),
        "hidden" => return Ok(u8::from(monitor().is_hidden(value)).to_string()),
        "calls" => return Ok(monitor().calls(value)?.to_string()),
        "live" => {
            let live = driver.inspect().live_resources();
            return Ok(live
                .map(|(name, count)| format!("{name}={count}"))
                .join(","));
        }
        "retired" => {
            let stream = value
                .parse()
                .map_err(|_| format!("there is no stream '{value}'"))?;
            driver.inspect().retire_stream(Handle(stream));
        }
        "contexts" => {
            let active = driver.inspect().active_contexts();
            return Ok(active
                .iter()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(","));
        }
        "memoryInfo" => {
            let figures = value
                .parse()
                .ok()
                .and_then(|n| driver.inspect().memory_in_use(n));
            let (used, total) = figures.ok_or_else(|| format!("there is no device '{value}'"))?;
            return Ok(format!("{used} {total}"));
        }
        "status" | "statusOf" | "resetStatus" | "xid" | "xidsOf" => {
            return control_status(driver, key, value);
        }
        _ => return control_checks(driver, key, value),
    }
    Ok(String::new())
}

/// Takes a list whose items start with a device's number and a colon.
fn control_status(driver: &'static Driver, key: &str, value: &str) -> Outcome<String> {
    if key == "resetStatus" {
        (lock(&driver.monitor).reported.values_mut()).for_each(Reported::reset);
    }
    let mut reply = String::new();
    for item in items(value) {
        let (number, rest) = item.split_once(':').unwrap_or((item, ""));
        let device = number.parse().ok();
        let memory = device.and_then(|device| driver.inspect().memory_in_use(device));
        let (device, (used, total)) = device.zip(memory).ok_or_else(|| {
            format!("there is no device '{number}'; write one before a colon, as in 0:{item}")
        })?;
        let mut monitor = lock(&driver.monitor);
        let reported = monitor.reported.entry(device).or_default();
        match key {
            "status" => reported.set(rest)?,
            "xid" => reported.raise_xid(rest)?,
            "xidsOf" => reply = reported.xids_since(rest.parse().unwrap_or(usize::MAX)),
            _ => reply = reported.status(used, total),
        }
    }
    Ok(reply)
}

fn control_checks(driver: &'static Driver, key: &str, value: &str) -> Outcome<String> {
    let checker = &driver.checker;
    let device = |text: &str| {
        text.parse()
            .map_err(|_| format!("there is no device '{text}'"))
    };
    let task = |text: &str| {
        text.parse()
            .map_err(|_| format!("there is no task '{text}'"))
    };
    let has_ended = |ticket| driver.scheduler.is_finished(ticket);
    let suppressions = |list| items(list).map(Suppression::parse).collect::<Outcome<_>>();
    match key {
        "check" => driver
            .inspect()
            .set_checks(Selection::parse(items(value))?)?,
        "timeLimit" => checker.set_time_limit(parse_time_limit(value)?),
        "suppress" => checker.suppress(None, suppressions(value)?),
        "suppressOn" => {
            let (ordinal, list) = value.split_once(' ').unwrap_or((value, ""));
            checker.suppress(Some(device(ordinal)?), suppressions(list)?);
        }
        "background" => set_background(value == "1"),
        "lastTask" => return Ok(last_task().to_string()),
        "taskCount" => return Ok(checker.task_count().to_string()),
        "awaitedTask" => checker.note_awaited_tasks(task(value)?..=task(value)?, has_ended),
        "awaitedOn" => {
            let (ordinal, count) = value.split_once(' ').unwrap_or((value, ""));
            let ordinal = device(ordinal)?;
            checker.note_awaited_tasks(0..=task(count)?, |ticket| {
                ticket.device() == ordinal && has_ended(ticket)
            });
        }
        "checking" => return Ok(u8::from(!checker.selection().is_empty()).to_string()),
        "findings" => return Ok(checker.take_findings(device(value)?)),
        _ => {
            return Err(format!(
                "the emulator has no setting '{key}'; it has check, devices, driverVersion, fail, \
                 hide, memory, status, suppress and timeLimit"
            ));
        }
    }
    Ok(String::new())
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

fn parse_devices(list: &str) -> Outcome<Vec<Capability>> {
    if items(list).count() > MAX_DEVICES {
        return Err(format!("the emulator has at most {MAX_DEVICES} devices"));
    }
    items(list)
        .map(|class| {
            class
                .parse::<Capability>()
                .map_err(|error| error.to_string())
        })
        .collect()
}

fn parse_version(text: &str) -> Outcome<u32> {
    match text.parse() {
        Ok(version @ 1000..100_000) => Ok(version),
        _ => Err(format!(
            "'{text}' is not a driver version such as 12040, which is CUDA 12.4"
        )),
    }
}

fn parse_size(text: &str) -> Outcome<u64> {
    let lower_case = text.to_ascii_lowercase();
    let (digits, unit) = [('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((lower_case.strip_suffix(suffix)?, unit)))
        .unwrap_or((&lower_case, 1));
    // Signed, so that a caller without unsigned integers can hold the size too.
    match digits
        .parse::<i64>()
        .ok()
        .and_then(|count| count.checked_mul(unit))
    {
        Some(bytes @ 0..) => Ok(bytes.unsigned_abs()),
        _ => Err(format!(
            "'{text}' is not a memory size such as 1048576, 512m or 8g"
        )),
    }
}
