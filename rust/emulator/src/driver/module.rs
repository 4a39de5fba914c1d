//! Loading and unloading modules, and looking up their symbols.

use std::sync::Arc;

use cudajvm_interpreter::{Device, Module};

use super::function::{Function, Versions};
use super::{Call, State};
use crate::attributes::LIMITS;
use crate::error::{Code, Result};
use crate::handle::Handle;
use crate::jit::{Options, Report};

pub struct LoadedModule {
    pub device: usize,
    code: Arc<Module>,
    /// In the order of the kernels.
    functions: Vec<Handle>,
    references: Vec<(Reference, String, Handle)>,
}

/// The kinds of symbol that can be looked up, though no emulated instruction uses them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    Texture,
    Surface,
}

impl State {
    fn module(&mut self, module: Handle) -> Result<&LoadedModule> {
        self.context(self.modules.get(module)?.device)?;
        self.modules.get(module)
    }
}

impl Call {
    pub fn load_module(
        mut self,
        image: &[u8],
        options: Options,
        report: &mut Report,
    ) -> Result<Handle> {
        let device = self.state.current()?;
        let compiler = self.state.compiler(device);
        compiler.check_module_options(options)?;
        let used_before = self.used_bytes(device);
        let (mut call, loaded) = self.unlocked(|driver| {
            report.record(|info_log| {
                let target = Device {
                    ordinal: device as u32,
                    multiprocessors: LIMITS.multiprocessors as u32,
                };
                let ptx = compiler.ptx_of(image)?;
                let versions = Versions {
                    ptx: ptx.class,
                    binary: compiler.class,
                };
                let code = Arc::new(Module::load(&ptx.text, &driver.memory, target)?);
                let functions: Vec<_> = (0..code.kernels().len())
                    .map(|index| Function::new(device, versions, &code, index, options))
                    .collect();
                if options.verbose {
                    info_log.extend(functions.iter().map(Function::describe));
                }
                Ok((code, functions))
            })
        });
        let (code, functions) = loaded?;
        call.state.context(device)?;
        let room = call.state.settings.memory_bytes.max(used_before);
        if call.used_bytes(device) > room {
            call.state.empty_pools(device);
        }
        if call.used_bytes(device) > room {
            return Err(Code::OUT_OF_MEMORY.because("the module's variables do not fit the device"));
        }

        let textures = code
            .textures()
            .iter()
            .map(|name| (Reference::Texture, name));
        let surfaces = code
            .surfaces()
            .iter()
            .map(|name| (Reference::Surface, name));
        let references = textures
            .chain(surfaces)
            .map(|(kind, name)| (kind, name.clone(), Handle::unique()))
            .collect();
        let functions = functions
            .into_iter()
            .map(|function| call.state.functions.insert(function))
            .collect();
        Ok(call.state.modules.insert(LoadedModule {
            device,
            code,
            functions,
            references,
        }))
    }

    /// Waits for the work of the module's device first.
    pub fn unload_module(mut self, module: Handle) -> Result<()> {
        self.state.current()?;
        self.state.module(module)?;
        let LoadedModule {
            device,
            code,
            functions,
            ..
        } = self.state.modules.remove(module)?;
        for function in functions {
            self.state.functions.remove(function)?;
        }
        let (call, ()) = self.wait_for_device(device).unlocked(|_| drop(code));
        call.state.devices[device].health.check()
    }

    pub fn function(mut self, module: Handle, name: &str) -> Result<Handle> {
        let module = self.state.module(module)?;
        Ok(module.functions[module.code.kernel_index(name).ok_or(Code::NOT_FOUND)?])
    }

    pub fn functions(mut self, module: Handle) -> Result<Vec<Handle>> {
        Ok(self.state.module(module)?.functions.clone())
    }

    /// A variable's address and size.
    pub fn global(mut self, module: Handle, name: &str) -> Result<(u64, u64)> {
        let region = self
            .state
            .module(module)?
            .code
            .global(name)
            .ok_or(Code::NOT_FOUND)?;
        Ok((region.start, region.size))
    }

    pub fn reference(mut self, module: Handle, kind: Reference, name: &str) -> Result<Handle> {
        let mut references = self.state.module(module)?.references.iter();
        let found = references.find(|reference| reference.0 == kind && reference.1 == name);
        Ok(found.ok_or(Code::NOT_FOUND)?.2)
    }
}
