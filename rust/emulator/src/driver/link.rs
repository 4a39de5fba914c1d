//! The linker, which joins PTX inputs into one PTX text.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use super::Call;
use crate::error::{Code, Result};
use crate::handle::Handle;
use crate::jit::{self, Compiler, Options, Report};
use crate::lock;

const CUBIN: u32 = 0;
const PTX: u32 = 1;
const FATBIN: u32 = 2;
const OBJECT: u32 = 3;
const LIBRARY: u32 = 4;

/// What a link of nothing gives.
const EMPTY_MODULE: &str = ".version 4.0\n.target sm_50\n.address_size 64\n";

/// Takes a linker's logs so far, after each of its steps.
pub type Reporter = Box<dyn Fn(&Report) + Send>;

/// It has a lock of its own, so that linking holds up no other call.
pub type Link = Arc<Mutex<Linker>>;

pub struct Linker {
    compiler: Compiler,
    verbose: bool,
    inputs: Vec<String>,
    /// Every result of completing, since each stays valid until the linker is destroyed.
    outputs: Vec<CString>,
    report: Report,
    reporter: Reporter,
}

impl Linker {
    fn read_input(&self, kind: u32, data: &[u8]) -> Result<String> {
        let text = match kind {
            PTX | FATBIN => self.compiler.ptx_of(data)?.text,
            CUBIN if data.starts_with(jit::ELF_MAGIC) => return Err(jit::machine_code("a cubin")),
            // What an emulated linker completes stands in for a cubin, so it can be linked again.
            CUBIN => self.compiler.ptx_of(data)?.text,
            OBJECT => return Err(jit::machine_code("a host object's device code")),
            LIBRARY => return Err(jit::machine_code("a host library's device code")),
            _ => return Err(Code::INVALID_VALUE.into()),
        };
        cudajvm_interpreter::check(&text)?;
        Ok(text)
    }
}

impl Call {
    pub fn create_link(mut self, options: Options, reporter: Reporter) -> Result<Handle> {
        let device = self.state.current()?;
        let compiler = self.state.compiler(device);
        compiler.check_linker_options(options)?;
        let linker = Linker {
            compiler,
            verbose: options.verbose,
            inputs: Vec::new(),
            outputs: Vec::new(),
            report: Report::default(),
            reporter,
        };
        Ok(self.state.links.insert(Arc::new(Mutex::new(linker))))
    }

    fn into_link(self, link: Handle) -> Result<Link> {
        self.state.links.get(link).cloned()
    }

    /// `report` gets this input's logs alone; the linker's own reporter gets them too.
    pub fn add_to_link(
        self,
        link: Handle,
        input: Input,
        options: Options,
        report: &mut Report,
    ) -> Result<()> {
        let link = self.into_link(link)?;
        let linker = &mut *lock(&link);
        linker.compiler.check_linker_options(options)?;
        let Input { kind, data, name } = input;
        let text = report.record(|info_log| {
            let text = linker.read_input(kind, data).map_err(|error| {
                error
                    .code
                    .because(format!("in {name}: {}", error.explanation))
            })?;
            if linker.verbose || options.verbose {
                *info_log += &format!("info: {name}: {} lines of PTX\n", text.lines().count());
            }
            Ok(text)
        });
        linker.report.append(report);
        (linker.reporter)(&linker.report);
        linker.inputs.push(text?);
        Ok(())
    }

    /// The joined text with its terminator, which lives as long as the linker.
    pub fn complete_link(self, link: Handle) -> Result<*const [u8]> {
        let link = self.into_link(link)?;
        let linker = &mut *lock(&link);
        let mut inputs: Vec<_> = linker.inputs.iter().map(String::as_str).collect();
        if inputs.is_empty() {
            inputs.push(EMPTY_MODULE);
        }
        let joined = linker
            .report
            .record(|_| Ok(cudajvm_interpreter::link(&inputs)?));
        (linker.reporter)(&linker.report);
        linker
            .outputs
            .push(CString::new(joined?).expect("the inputs hold no zero"));
        Ok(linker.outputs[linker.outputs.len() - 1].as_bytes_with_nul())
    }

    pub fn destroy_link(mut self, link: Handle) -> Result<()> {
        self.state.links.remove(link).map(drop)
    }
}

pub struct Input<'a> {
    /// A `CUjitInputType`.
    pub kind: u32,
    pub data: &'a [u8],
    /// What the logs call it.
    pub name: &'a str,
}
