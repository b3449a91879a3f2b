//! SPIRV-Tools' shared library, through its C interface.

use anyhow::{Context, Result};
use libloading::Library;
use spirea::TargetEnv;
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

type Handle = *mut c_void;

/// `spv_binary_t` and `spv_text_t`.
#[repr(C)]
struct Slice<T>(*const T, usize);

/// In the order of `spv_target_env`.
const ENVS: &str = "spv1.0 vulkan1.0 spv1.1 opencl2.1 opencl2.2 opengl4.0 opengl4.1 opengl4.2 opengl4.3 opengl4.5 spv1.2 \
    opencl1.2 opencl1.2embedded opencl2.0 opencl2.0embedded opencl2.1embedded opencl2.2embedded spv1.3 vulkan1.1 webgpu spv1.4 \
    vulkan1.1spv1.4 spv1.5 vulkan1.2 spv1.6 vulkan1.3 vulkan1.4";
const INDENT_AND_FRIENDLY_NAMES: u32 = 1 << 3 | 1 << 6;

pub struct Reference {
    contexts: Vec<(&'static str, Handle)>,
    options: Handle,
    validate: unsafe extern "C" fn(Handle, Handle, *const Slice<u32>, *mut Handle) -> c_int,
    to_text: unsafe extern "C" fn(Handle, *const u32, usize, u32, *mut Handle, *mut Handle) -> c_int,
    to_binary: unsafe extern "C" fn(Handle, *const u8, usize, *mut Handle, *mut Handle) -> c_int,
    drop_text: unsafe extern "C" fn(Handle),
    drop_binary: unsafe extern "C" fn(Handle),
    drop_diagnostic: unsafe extern "C" fn(Handle),
    _library: Library,
    optimizer: Library,
}

// SAFETY, for all below: the signatures are those of libspirv.h, the library outlives its functions, and each pointer
// is to memory that lives through the call.
impl Reference {
    pub fn load(prefix: &Path) -> Result<Self> {
        let path = prefix.join("lib").join(libloading::library_filename("SPIRV-Tools-shared"));
        unsafe {
            let library = Library::new(&path).with_context(|| format!("cannot load {}", path.display()))?;
            let create: unsafe extern "C" fn(c_int) -> Handle = *library.get("spvContextCreate")?;
            let options = library.get::<unsafe extern "C" fn() -> Handle>("spvValidatorOptionsCreate")?();
            library.get::<unsafe extern "C" fn(Handle, bool)>("spvValidatorOptionsSetFriendlyNames")?(options, false);
            let envs = ENVS.split_whitespace().zip(0..).filter(|(name, _)| name.parse::<TargetEnv>().is_ok());
            Ok(Self {
                contexts: envs.map(|(name, number)| (name, create(number))).collect(),
                options,
                validate: *library.get("spvValidateWithOptions")?,
                to_text: *library.get("spvBinaryToText")?,
                to_binary: *library.get("spvTextToBinary")?,
                drop_text: *library.get("spvTextDestroy")?,
                drop_binary: *library.get("spvBinaryDestroy")?,
                drop_diagnostic: *library.get("spvDiagnosticDestroy")?,
                _library: library,
                optimizer: Library::new(prefix.join("lib").join(libloading::library_filename("SPIRV-Tools-opt")))?,
            })
        }
    }

    fn context(&self, env: TargetEnv) -> Handle {
        self.contexts.iter().find(|context| context.0 == env.name()).expect("the reference has every environment").1
    }

    pub fn validate(&self, words: &[u32], env: TargetEnv) -> bool {
        let mut diagnostic = null_mut();
        unsafe {
            let code =
                (self.validate)(self.context(env), self.options, &Slice(words.as_ptr(), words.len()), &mut diagnostic);
            (self.drop_diagnostic)(diagnostic);
            code == 0
        }
    }

    pub fn disassemble(&self, words: &[u32], env: TargetEnv) -> bool {
        let mut text = null_mut();
        unsafe {
            let code = (self.to_text)(
                self.context(env),
                words.as_ptr(),
                words.len(),
                INDENT_AND_FRIENDLY_NAMES,
                &mut text,
                null_mut(),
            );
            (self.drop_text)(text);
            code == 0
        }
    }

    /// Validates, and runs the passes of `-O`.
    pub fn optimize(&self, words: &[u32], env: TargetEnv) -> Result<bool> {
        type Consumer = extern "C" fn(c_int, *const u8, Handle, *const u8);
        extern "C" fn ignore(_: c_int, _: *const u8, _: Handle, _: *const u8) {}
        let number = ENVS.split_whitespace().position(|name| name == env.name()).unwrap_or_default() as c_int;
        let (library, mut binary) = (&self.optimizer, null_mut());
        unsafe {
            let optimizer = library.get::<unsafe extern "C" fn(c_int) -> Handle>("spvOptimizerCreate")?(number);
            let options = library.get::<unsafe extern "C" fn() -> Handle>("spvOptimizerOptionsCreate")?();
            library.get::<unsafe extern "C" fn(Handle, Consumer)>("spvOptimizerSetMessageConsumer")?(optimizer, ignore);
            library.get::<unsafe extern "C" fn(Handle)>("spvOptimizerRegisterPerformancePasses")?(optimizer);
            let run = library.get::<unsafe extern "C" fn(Handle, *const u32, usize, *mut Handle, Handle) -> c_int>(
                "spvOptimizerRun",
            )?;
            let code = run(optimizer, words.as_ptr(), words.len(), &mut binary, options);
            (self.drop_binary)(binary);
            library.get::<unsafe extern "C" fn(Handle)>("spvOptimizerOptionsDestroy")?(options);
            library.get::<unsafe extern "C" fn(Handle)>("spvOptimizerDestroy")?(optimizer);
            Ok(code == 0)
        }
    }

    pub fn assemble(&self, text: &[u8], env: TargetEnv) -> bool {
        let mut binary = null_mut();
        unsafe {
            let code = (self.to_binary)(self.context(env), text.as_ptr(), text.len(), &mut binary, null_mut());
            (self.drop_binary)(binary);
            code == 0
        }
    }
}
