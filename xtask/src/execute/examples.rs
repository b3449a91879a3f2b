//! The examples' shaders, against the same computation in Rust.

#[allow(dead_code)]
#[path = "../../../examples/compiler.rs"]
mod compiler;
#[allow(dead_code)]
#[path = "../../../examples/saxpy.rs"]
mod saxpy;

use super::driver::{Binding, Buffers, Job};
use anyhow::{Result, anyhow};
use spirea::Module;

/// No multiple of the workgroup's 64, so that the last invocations must stay out.
const ITEMS: u32 = 1000;

/// A module, what to run it with, and the buffers that it must leave.
pub type Example = (Module, Job, Buffers);

fn job(buffers: Buffers, push_constants: Vec<u32>) -> Job {
    let bindings = (0..buffers.len()).map(|at| Binding::storage(at as u32, at)).collect();
    Job { entry_point: "main".into(), workgroups: ITEMS.div_ceil(64), buffers, bindings, push_constants }
}

/// The numbers are such that nothing rounds, so it does not matter whether the driver fuses the operations.
pub fn saxpy() -> Result<Example> {
    let (a, x, y) = (2.5f32, |i| i as f32 / 8.0, |i| 100.0 - i as f32);
    let floats = |item: &dyn Fn(u32) -> f32| (0..ITEMS).map(|i| item(i).to_bits()).collect();
    let expected = vec![floats(&x), floats(&|i| a * x(i) + y(i))];
    Ok((saxpy::saxpy()?, job(vec![floats(&x), floats(&y)], vec![a.to_bits()]), expected))
}

pub fn compiler() -> Result<Example> {
    fn gcd(a: u32, b: u32) -> u32 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let next = |&n: &u32| (n > 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let collatz = |n| std::iter::successors(Some(n), next).count() as u32 - 1;
    let expected = (0..ITEMS).map(|n| if n == 0 { 0 } else { collatz(n) * 1000 + gcd(n, 360) }).collect();
    let module = compiler::compile(compiler::PROGRAM).map_err(|error| anyhow!("{error}"))?;
    Ok((module, job(vec![(0..ITEMS).collect()], Vec::new()), vec![expected]))
}
