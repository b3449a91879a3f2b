//! Builds and writes the same module with Spirea and with rspirv.

use super::{race, row};
use anyhow::{Result, ensure};
use rspirv::binary::Assemble;
use rspirv::spirv;
use spirea::prelude::*;
use std::hint::black_box;
use std::time::Instant;

const FUNCTIONS: u32 = 200;
const STEPS: u32 = 50;
const CONSTANTS: u32 = 16;

pub fn run(rounds: u32) -> Result<()> {
    let options = TargetEnv::SPIRV_1_3.into();
    let instructions = spirea::validate_words(&ours()?, &options)?.len();
    ensure!(spirea::validate_words(&theirs()?, &options)?.len() == instructions, "the two modules differ");
    let times = race(rounds, instructions, [&mut || drop(black_box(ours())), &mut || drop(black_box(theirs()))]);
    row("Build and write", &format!("1 of {instructions} instructions"), "rspirv", times, "ns/instruction");

    let [few, many] = [FUNCTIONS / 10, FUNCTIONS].map(|functions| -> Result<f64> {
        let instructions = spirea::validate_words(&with_variables(functions)?, &options)?.len();
        Ok(race(rounds, instructions, [&mut || drop(black_box(with_variables(functions)))])[0])
    });
    row("Build with variables", &format!("{FUNCTIONS} functions"), "a tenth of them", [many?, few?], "ns/instruction");

    let [few, many] =
        [10_000, 100_000].map(|count| (0..rounds).map(|_| time_for_each_type(count)).fold(f64::MAX, f64::min));
    row("Intern distinct types", "100,000", "10,000 of them", [many, few], "ns/type");
    Ok(())
}

fn time_for_each_type(count: u32) -> f64 {
    let (start, b) = (Instant::now(), Builder::new(TargetEnv::SPIRV_1_3));
    (1..=count).for_each(|length| _ = black_box(b.type_array(b.scalar::<f32>(), length)));
    start.elapsed().as_nanos() as f64 / f64::from(count)
}

/// Functions that read, compute and conditionally write an array, as a shader compiler's output does.
fn ours() -> Result<Vec<u32>> {
    let b = Builder::new(TargetEnv::SPIRV_1_3);
    let indices: Vec<Value> = (0..CONSTANTS).map(|index| b.constant(index)).collect();
    let (void, half) = (b.type_void(), b.constant(0.5f32));
    let data = b.global("", StorageClass::Private, b.type_array(b.scalar::<f32>(), CONSTANTS));
    for _ in 0..FUNCTIONS {
        let f = b.function("", void, &[]);
        for step in 0..STEPS {
            let item = f.access_chain(data, [indices[(step % CONSTANTS) as usize]]);
            let x = f.load(item);
            let y = f.f_sub(f.f_add(f.f_mul(x, x), half), x);
            f.if_then(f.f_ord_less_than(y, half), || f.store(item, f.f_mul(y, half)));
        }
    }
    Ok(spirea::io::into_words(b.finish_unvalidated()?.module))
}

/// Loops whose phis the builder places, and literals that it interns. rspirv's builder has neither.
fn with_variables(functions: u32) -> Result<Vec<u32>> {
    let b = Builder::new(TargetEnv::SPIRV_1_3);
    let float = b.scalar::<f32>();
    let data = b.global("", StorageClass::Private, b.type_array(float, CONSTANTS));
    for _ in 0..functions {
        let f = b.function("", float, &[float]);
        let (sum, scale) = (f.var(0.0f32), f.var(f.parameter(0)));
        for step in 0..CONSTANTS {
            f.for_range(step, CONSTANTS, |index| {
                let x = f.glsl().sin(f.f_mul(f.load(f.access_chain(data, [index])), f.get(scale)));
                f.if_then(f.f_ord_less_than(x, 0.5f32), || f.set(sum, f.f_add(f.get(sum), x)));
            });
        }
        f.return_value(f.get(sum));
    }
    Ok(spirea::io::into_words(b.finish_unvalidated()?.module))
}

fn theirs() -> Result<Vec<u32>> {
    let mut b = rspirv::dr::Builder::new();
    b.set_version(1, 3);
    b.capability(spirv::Capability::Shader);
    b.capability(spirv::Capability::Linkage);
    b.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
    let (void, boolean, int, float) = (b.type_void(), b.type_bool(), b.type_int(32, 0), b.type_float(32, None));
    let indices: Vec<u32> = (0..=CONSTANTS).map(|index| b.constant_bit32(int, index)).collect();
    let half = b.constant_bit32(float, 0.5f32.to_bits());
    let array = b.type_array(float, indices[CONSTANTS as usize]);
    let [to_array, to_float] = [array, float].map(|ty| b.type_pointer(None, spirv::StorageClass::Private, ty));
    let data = b.variable(to_array, None, spirv::StorageClass::Private, None);
    let signature = b.type_function(void, []);
    for _ in 0..FUNCTIONS {
        b.begin_function(void, None, spirv::FunctionControl::NONE, signature)?;
        b.begin_block(None)?;
        for step in 0..STEPS {
            let item = b.access_chain(to_float, None, data, [indices[(step % CONSTANTS) as usize]])?;
            let x = b.load(float, None, item, None, [])?;
            let square = b.f_mul(float, None, x, x)?;
            let sum = b.f_add(float, None, square, half)?;
            let y = b.f_sub(float, None, sum, x)?;
            let small = b.f_ord_less_than(boolean, None, y, half)?;
            let (then, merge) = (b.id(), b.id());
            b.selection_merge(merge, spirv::SelectionControl::NONE)?;
            b.branch_conditional(small, then, merge, [])?;
            b.begin_block(Some(then))?;
            let scaled = b.f_mul(float, None, y, half)?;
            b.store(item, scaled, None, [])?;
            b.branch(merge)?;
            b.begin_block(Some(merge))?;
        }
        b.ret()?;
        b.end_function()?;
    }
    Ok(b.module().assemble())
}
