//! Spirea's optimizer: a pass manager, and passes written on the public IR alone.
//!
//! [`optimize`] does what `spirea opt -O` does. A [`Pipeline`] runs the [`passes`] that you choose, and your own.
//!
//! ```
//! use spirea_ir::{Module, spec::Op};
//! use spirea_opt::{Context, Pass, Pipeline};
//!
//! /// Removes every `OpNop`.
//! struct RemoveNops;
//!
//! impl Pass for RemoveNops {
//!     fn name(&self) -> &str {
//!         "remove-nops"
//!     }
//!
//!     fn run(&self, module: &mut Module, cx: &mut Context) -> spirea_opt::Result {
//!         cx.for_each_function(module, "remove-nops", |module, _, function| {
//!             let (mut cursor, mut changed) = (module.function_cursor(function), false);
//!             while let Some(inst) = cursor.advance() {
//!                 if inst.opcode() == Op::Nop {
//!                     cursor.remove()?;
//!                     changed = true;
//!                 }
//!             }
//!             Ok(changed)
//!         })
//!     }
//! }
//!
//! let mut module = spirea_io::parse(
//!     br#"OpCapability Shader
//!        OpMemoryModel Logical GLSL450
//!        OpEntryPoint GLCompute %main "main"
//!        OpExecutionMode %main LocalSize 1 1 1
//!        %void = OpTypeVoid
//!        %action = OpTypeFunction %void
//!        %main = OpFunction %void None %action
//!        %first = OpLabel
//!        OpNop
//!        OpBranch %second
//!        %second = OpLabel
//!        OpReturn
//!        OpFunctionEnd"#,
//!     &Default::default(),
//! )?.module;
//! Pipeline::new().then(RemoveNops).then_all(Pipeline::performance()).run(&mut module)?;
//!
//! let main = module.functions().next().unwrap();
//! let opcodes: Vec<Op> = main.instructions().map(|inst| inst.opcode()).collect();
//! assert_eq!(opcodes, [Op::Function, Op::Label, Op::Return, Op::FunctionEnd]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod passes;

mod effects;
mod entanglement;
mod error;
mod pass;
mod pipeline;
mod rewrite;
mod veil;

pub use effects::{Effect, Effects, Space};
pub use error::{Error, Result};
pub use pass::{Context, Flow, Pass};
pub use pipeline::{Pipeline, Step};

/// Runs the passes of `-O` on a valid module, and says whether they changed anything.
pub fn optimize(module: &mut spirea_ir::Module) -> Result {
    Pipeline::performance().run(module)
}
