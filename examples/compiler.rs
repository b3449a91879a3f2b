//! Compiles a small language to a compute shader: `cargo run --example compiler -- OUT.spv`.
//!
//! All values are 32-bit unsigned integers. The shader replaces each number `n` of its buffer by `main(n)`.

use spirea::prelude::*;
use std::collections::HashMap;

pub(crate) const PROGRAM: &str = "
(fn gcd (a b)
    (while (< 0 b) (set rest (% a b)) (set a b) (set b rest))
    (return a))
(fn collatz (n)
    (set steps 0)
    (while (< 1 n)
        (if (= (% n 2) 0) (set n (/ n 2)) (set n (+ (* n 3) 1)))
        (set steps (+ steps 1)))
    (return steps))
(fn main (n)
    (if (= n 0) (return 0))
    (return (+ (* (collatz n) 1000) (gcd n 360))))";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

enum Node<'s> {
    Atom(&'s str),
    List(Vec<Node<'s>>),
}
use Node::{Atom, List};

fn parse<'s>(tokens: &mut impl Iterator<Item = &'s str>) -> Vec<Node<'s>> {
    let mut nodes = Vec::new();
    while let Some(token) = tokens.next().filter(|&token| token != ")") {
        nodes.push(if token == "(" { List(parse(tokens)) } else { Atom(token) });
    }
    nodes
}

struct Scope<'a> {
    f: FunctionBuilder<'a>,
    functions: &'a HashMap<&'a str, Func>,
    variables: HashMap<&'a str, Var>,
}

impl<'a> Scope<'a> {
    fn expression(&self, node: &Node<'a>) -> Result<Value> {
        let f = self.f;
        let (operator, operands) = match node {
            Atom(name) if self.variables.contains_key(name) => return Ok(f.get(self.variables[name])),
            Atom(text) => return Ok(f.constant(text.parse::<u32>().map_err(|_| format!("unknown name {text}"))?)),
            List(nodes) => match nodes.split_first() {
                Some((Atom(operator), operands)) => (*operator, operands),
                _ => return Err("expected an operator".into()),
            },
        };
        let values = operands.iter().map(|node| self.expression(node)).collect::<Result<Vec<_>>>()?;
        Ok(match (operator, &values[..]) {
            ("+", &[left, right]) => f.i_add(left, right),
            ("-", &[left, right]) => f.i_sub(left, right),
            ("*", &[left, right]) => f.i_mul(left, right),
            ("/", &[left, right]) => f.u_div(left, right),
            ("%", &[left, right]) => f.u_mod(left, right),
            ("<", &[left, right]) => f.u_less_than(left, right),
            ("=", &[left, right]) => f.i_equal(left, right),
            _ => f.function_call(*self.functions.get(operator).ok_or(format!("unknown function {operator}"))?, values),
        })
    }

    /// Variables that a block introduces end with it.
    fn block(&self, nodes: &[Node<'a>]) -> Result<()> {
        let (f, mut scope) = (self.f, Scope { variables: self.variables.clone(), ..*self });
        for node in nodes.iter().take_while(|_| !f.is_terminated()) {
            let List(parts) = node else { return Err("expected a statement".into()) };
            let (mut first, mut second) = (Ok(()), Ok(()));
            match &parts[..] {
                [Atom("set"), Atom(name), value] => {
                    let value = scope.expression(value)?;
                    f.set(*scope.variables.entry(name).or_insert_with(|| f.var(value)), value);
                }
                [Atom("return"), value] => f.return_value(scope.expression(value)?),
                [Atom("if"), condition, arms @ ..] if !arms.is_empty() => {
                    let (holds, (then, otherwise)) = (scope.expression(condition)?, arms.split_at(1));
                    f.if_else(holds, || first = scope.block(then), || second = scope.block(otherwise));
                }
                [Atom("while"), condition, body @ ..] => {
                    let iteration = || {
                        first = scope.expression(condition).map(|holds| f.break_unless(holds));
                        second = scope.block(body);
                    };
                    f.loop_(LoopControl::None, iteration, || ());
                }
                _ => return Err("expected set, return, if or while".into()),
            }
            first.and(second)?;
        }
        Ok(())
    }
}

pub(crate) fn compile(source: &str) -> Result<spirea::Module> {
    let spaced = source.replace('(', " ( ").replace(')', " ) ");
    let b = Builder::new(TargetEnv::VULKAN_1_1);
    let word = b.scalar::<u32>();

    let (program, mut functions) = (parse(&mut spaced.split_whitespace()), HashMap::new());
    for node in &program {
        let List(parts) = node else { return Err("expected a function".into()) };
        let [Atom("fn"), Atom(name), List(parameters), body @ ..] = &parts[..] else {
            return Err("expected (fn name (parameters) statements)".into());
        };
        let f = b.function(name, word, &vec![word; parameters.len()]);
        let mut variables = HashMap::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let Atom(name) = parameter else { return Err("expected a parameter's name".into()) };
            variables.insert(*name, f.var(f.parameter(index)));
        }
        Scope { f, functions: &functions, variables }.block(body)?;
        functions.insert(name, f.func());
    }

    let data = b.storage_buffer("data", 0, 0, &[("items", b.type_runtime_array(word))]);
    let invocation = b.built_in(BuiltIn::GlobalInvocationId, StorageClass::Input, b.vector::<u32>(3));
    let main = *functions.get("main").ok_or("the program has no main")?;
    let f = b.function("entry", b.type_void(), &[]);
    let i = f.composite_extract(f.load(invocation), [0]);
    f.if_then(f.u_less_than(i, f.array_length(data, 0)), || {
        let item = f.access_chain(data, (0, i));
        f.store(item, f.function_call(main, [f.load(item)]));
    });
    b.entry_point(ExecutionModel::GLCompute, f.func(), "main");
    b.execution_mode(f.func(), (ExecutionMode::LocalSize, (64, 1, 1)));
    Ok(b.finish()?)
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or("usage: compiler OUT.spv")?;
    Ok(std::fs::write(path, spirea::io::write_bytes(&compile(PROGRAM)?))?)
}
