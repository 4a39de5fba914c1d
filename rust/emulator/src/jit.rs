//! What the driver's compiler accepts: its options, and the images that it takes PTX from.

use std::time::{Duration, Instant};

use cudajvm_interpreter::LoadError;
use cudajvm_ptx::{Capability, Format, Image, Isa, Target};

use crate::error::{Code, Error, Result, not_emulated};

pub const ELF_MAGIC: &[u8] = b"\x7fELF";
pub const FATBIN_MAGIC: &[u8] = &0xBA55_ED50_u32.to_le_bytes();
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"];

/// The options that make a difference here.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub max_registers: Option<u32>,
    pub threads_per_block: Option<u32>,
    pub target: Option<Target>,
    pub has_fallback_strategy: bool,
    pub verbose: bool,
}

/// What a compilation tells its caller, whether or not it succeeds.
#[derive(Clone, Default)]
pub struct Report {
    pub info_log: String,
    pub error_log: String,
    pub wall_time: Duration,
}

impl Report {
    pub fn append(&mut self, other: &Report) {
        self.info_log += &other.info_log;
        self.error_log += &other.error_log;
        self.wall_time += other.wall_time;
    }

    /// Times `work`, and logs its failure.
    pub fn record<T>(&mut self, work: impl FnOnce(&mut String) -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let result = work(&mut self.info_log);
        self.wall_time += start.elapsed();
        result.inspect_err(|error| self.error_log += &format!("{}\n", error.explanation))
    }
}

pub struct Ptx {
    pub text: String,
    /// That of its `.target`.
    pub class: Capability,
}

/// The device to compile for, and the driver that does it.
#[derive(Clone, Copy)]
pub struct Compiler {
    pub class: Capability,
    pub driver_version: u32,
}

impl Compiler {
    pub fn check_module_options(self, options: Options) -> Result<()> {
        match self.foreign_target(options)? {
            Some(_) => Err(Code::INVALID_SOURCE.into()),
            None => Ok(()),
        }
    }

    pub fn check_linker_options(self, options: Options) -> Result<()> {
        if options.has_fallback_strategy {
            return Err(Code::INVALID_VALUE.because("a linker takes no fallback strategy"));
        }
        match self.foreign_target(options)? {
            Some(target) => Err(not_emulated(&format!(
                "cross-compiling a cubin for {target}; it links PTX for its own class, {}",
                self.class
            ))),
            None => Ok(()),
        }
    }

    /// The target that was asked for, if the driver knows it and it is not the device's.
    fn foreign_target(self, options: Options) -> Result<Option<Target>> {
        let Some(target) = options.target else {
            return Ok(None);
        };
        if options.threads_per_block.is_some() {
            return Err(Code::INVALID_VALUE.because("a target excludes threads per block"));
        }
        if target.capability == self.class {
            return Ok(None);
        }
        if target.is_known_to_driver(self.driver_version) {
            return Ok(Some(target));
        }
        // The driver still recognises the classes from Kepler on that it no longer compiles for.
        let dropped = target.is_known() && (3..=7).contains(&target.capability.major);
        Err(if dropped {
            Code::INVALID_IMAGE
        } else {
            Code::INVALID_VALUE
        }
        .into())
    }

    /// The image's PTX, if a real driver would compile it for this device.
    pub fn ptx_of(self, image: &[u8]) -> Result<Ptx> {
        if image.starts_with(ELF_MAGIC) {
            return Err(machine_code("a cubin"));
        }
        if BYTE_ORDER_MARKS.iter().any(|mark| image.starts_with(mark)) {
            return Err(Code::INVALID_IMAGE.because("the text starts with a byte-order mark"));
        }
        let read = read_image(image)?;
        if read.format() == Format::Fatbin {
            return self.ptx_in_fatbin(&read);
        }
        self.check_version(&read)?;
        read.check(self.class)
            .map_err(|misfit| Code::INVALID_PTX.because(misfit.to_string()))?;
        Ok(Ptx {
            text: ascii_text(image)?,
            class: self.class_of(&read),
        })
    }

    fn ptx_in_fatbin(self, fatbin: &Image) -> Result<Ptx> {
        let text = fatbin
            .ptx_for(self.class)
            .ok_or_else(|| machine_code(&format!("a fatbin without PTX for {}", self.class)))?;
        let entry = read_image(text.as_bytes())?;
        // A GPU would run a cubin that fits, however new the PTX that stands in for it here.
        let mut cubins = fatbin
            .codes()
            .iter()
            .filter(|code| code.format == Format::Cubin);
        if !cubins.any(|cubin| cubin.target.cubin_runs_on(self.class)) {
            self.check_version(&entry)?;
        }
        Ok(Ptx {
            text,
            class: self.class_of(&entry),
        })
    }

    fn check_version(self, ptx: &Image) -> Result<()> {
        let newest = Isa::of_driver(self.driver_version);
        match ptx.codes().first().and_then(|code| code.isa) {
            Some(isa) if isa > newest => Err(Code::UNSUPPORTED_PTX_VERSION.because(format!(
                "unsupported .version {isa}; the newest supported is {newest}"
            ))),
            _ => Ok(()),
        }
    }

    fn class_of(self, ptx: &Image) -> Capability {
        ptx.codes()
            .first()
            .map_or(self.class, |code| code.target.capability)
    }
}

fn read_image(bytes: &[u8]) -> Result<Image> {
    Image::read(bytes.to_vec()).map_err(|error| Code::INVALID_IMAGE.because(error.to_string()))
}

/// The text up to its terminator. The real assembler refuses other characters even in comments.
fn ascii_text(image: &[u8]) -> Result<String> {
    let text = image.split(|&byte| byte == 0).next().unwrap_or_default();
    match text
        .split(|&byte| byte == b'\n')
        .position(|line| !line.is_ascii())
    {
        Some(index) => {
            Err(Code::INVALID_PTX.because(format!("line {}: a character is not ASCII", index + 1)))
        }
        None => Ok(String::from_utf8_lossy(text).into_owned()),
    }
}

/// The refusal of code that only a GPU can run.
pub fn machine_code(what: &str) -> Error {
    Code::NO_BINARY_FOR_GPU.because(format!(
        "the emulator runs PTX and cannot run {what}; supply PTX instead, as nvcc --ptx writes it"
    ))
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Error {
        Code(error.code()).because(error.to_string())
    }
}
