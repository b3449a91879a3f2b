//! Where pointers come from.
//!
//! [`access_path`] and [`origins`] answer for one pointer, in time linear in the instructions that compute it. A
//! [`Tracer`] remembers its work, so asking it about every pointer of a module is linear too.

use crate::spec::{AddressingModel, Op, StorageClass};
use crate::{FunctionRef, Id, IdMap, IdRef, Ids, InstRef, Operand, Type, view};
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

/// Whether `ty` is a pointer type without a numeric value under its module's addressing model.
#[inline]
pub fn is_logical(ty: Type<'_>) -> bool {
    ty.storage_class().is_some_and(|class| class != StorageClass::PhysicalStorageBuffer)
        && matches!(ty.module().addressing_model(), AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64)
}

/// The type that a pointer is declared to point to: its type's pointee, or an untyped variable's data type.
#[inline]
pub fn data_type(pointer: IdRef<'_>) -> Type<'_> {
    let untyped = (pointer.opcode() == Op::UntypedVariableKHR).then(|| pointer.cast::<view::UntypedVariableKHR>());
    untyped.flatten().and_then(|variable| variable.data_type()).map_or(pointer.ty().pointee(), IdRef::as_type)
}

/// The pointer that a chain, a copy or a cast derives from this use of another.
///
/// A derived pointer has one such use, so following these from a variable visits none twice, even in an invalid module.
pub fn derived(used: Operand<'_>) -> Option<IdRef<'_>> {
    used.inst().result().filter(|&result| parent(result).is_some_and(|parent| parent.at == used.at))
}

/// Any of the eight access chain instructions.
#[derive(Clone)]
pub struct AccessChain<'m> {
    /// The pointer that it starts from.
    pub base: IdRef<'m>,
    /// The operand that says how an untyped chain reads its base.
    pub base_type: Option<IdRef<'m>>,
    /// The operand with which an `Op*PtrAccessChain` first steps to a neighbour of its base.
    pub element: Option<IdRef<'m>>,
    /// The indexes into composites.
    pub indexes: Ids<'m>,
}

impl<'m> AccessChain<'m> {
    /// The operands of `inst`, if it is an access chain.
    #[inline]
    pub fn of(inst: InstRef<'m>) -> Option<Self> {
        let (base, base_type, element, indexes) = match inst.opcode() {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let chain = view::AccessChain(inst);
                (chain.base(), None, None, chain.indexes())
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let chain = view::PtrAccessChain(inst);
                (chain.base(), None, Some(chain.element()), chain.indexes())
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                let chain = view::UntypedAccessChainKHR(inst);
                (chain.base(), Some(chain.base_type()), None, chain.indexes())
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                let chain = view::UntypedPtrAccessChainKHR(inst);
                (chain.base(), Some(chain.base_type()), Some(chain.element()), chain.indexes())
            }
            _ => return None,
        };
        Some(Self { base, base_type, element, indexes })
    }

    /// The type that the first index goes into.
    #[inline]
    pub fn start(&self) -> Type<'m> {
        self.base_type.map_or_else(|| self.base.ty().pointee(), IdRef::as_type)
    }

    /// The type that each index goes into, and last the type that the result points to.
    pub fn types(&self) -> impl Iterator<Item = Type<'m>> + use<'m> {
        let mut indexes = self.indexes.clone();
        std::iter::successors(Some(self.start()), move |ty| {
            Some(ty.part(indexes.next()?.const_u32().unwrap_or(u32::MAX)))
        })
    }
}

/// One move from a pointer to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Step {
    /// To a member of a structure.
    Member(u32),
    /// To the element, column or component that this value numbers.
    Index(Id),
    /// To the object that lies this value's number of strides away.
    Offset(Id),
    /// To another reading of the memory, by the cast or the untyped or raw chain with this result.
    Reinterpret(Id),
}

/// What made a pointer that is not computed from another.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum RootKind {
    /// A typed or an untyped variable.
    Variable,
    /// A function's parameter.
    Parameter,
    /// A load from memory.
    Loaded,
    /// A function's result.
    Returned,
    /// A conversion from an integer.
    Integer,
    /// `OpConstantNull`.
    Null,
    /// `OpUndef`.
    Undefined,
    /// Any other instruction, such as `OpImageTexelPointer` or `OpBufferPointerEXT`.
    Other,
}

impl RootKind {
    /// The kind of `root`, going by its opcode.
    pub fn of(root: IdRef<'_>) -> Self {
        match root.opcode() {
            Op::Variable | Op::UntypedVariableKHR => Self::Variable,
            Op::FunctionParameter => Self::Parameter,
            Op::Load => Self::Loaded,
            Op::FunctionCall => Self::Returned,
            Op::ConvertUToPtr | Op::Bitcast => Self::Integer,
            Op::ConstantNull => Self::Null,
            Op::Undef => Self::Undefined,
            _ => Self::Other,
        }
    }
}

/// The one pointer that a chain, a copy or a cast computes `pointer` from.
#[inline]
fn parent(pointer: IdRef<'_>) -> Option<IdRef<'_>> {
    let def = pointer.def()?;
    match def.opcode() {
        Op::CopyObject | Op::Bitcast | Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => {
            Some(view::CopyObject(def).operand()).filter(|operand| operand.ty().is_pointer())
        }
        Op::RawAccessChainNV => Some(view::RawAccessChainNV(def).base()),
        _ => AccessChain::of(def).map(|chain| chain.base),
    }
}

/// The pointers that a select or a phi chooses among.
fn choices(pointer: IdRef<'_>) -> impl Iterator<Item = IdRef<'_>> {
    let selected = pointer.cast::<view::Select>().into_iter().flat_map(|select| [select.object_1(), select.object_2()]);
    selected.chain(pointer.cast::<view::Phi>().into_iter().flat_map(view::Phi::variables).map(|(value, _)| value))
}

/// The steps from `pointer`'s parent to it, last first.
fn steps_back(pointer: IdRef<'_>, steps: &mut Vec<Step>) {
    let (first, reinterpret) = (steps.len(), Step::Reinterpret(pointer.id()));
    if let Some(chain) = pointer.def().and_then(AccessChain::of) {
        steps.extend((chain.start() != data_type(chain.base)).then_some(reinterpret));
        steps.extend(chain.element.filter(|by| by.const_u64() != Some(0)).map(|by| Step::Offset(by.id())));
        steps.extend(chain.types().zip(chain.indexes).map(|(ty, index)| match index.const_u32() {
            Some(member) if ty.is_struct() => Step::Member(member),
            _ => Step::Index(index.id()),
        }));
        steps[first..].reverse();
    } else if matches!(pointer.opcode(), Op::Bitcast | Op::RawAccessChainNV) {
        steps.push(reinterpret);
    }
}

/// A pointer as steps from another.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct AccessPath<'m> {
    /// A root, a select or a phi.
    pub base: IdRef<'m>,
    /// The steps from the base.
    pub steps: Vec<Step>,
}

/// Follows `pointer` back through access chains, copies and casts.
pub fn access_path(pointer: IdRef<'_>) -> AccessPath<'_> {
    let (mut base, mut steps) = (pointer, Vec::new());
    // The bound ends the cycles that an invalid module can have.
    for _ in 0..pointer.module().len() {
        let Some(parent) = parent(base) else { break };
        steps_back(base, &mut steps);
        base = parent;
    }
    steps.reverse();
    AccessPath { base, steps }
}

/// One place that a pointer may come from.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Origin<'m> {
    /// The pointer that is not computed from another.
    pub root: IdRef<'m>,
    /// What made the root.
    pub kind: RootKind,
    /// The steps from the root, unless the ways from it differ. Past a phi, an index may be an earlier iteration's.
    pub steps: Option<Vec<Step>>,
}

/// Follows `pointer` back through access chains, copies, casts, selects and phis, to each of its roots.
///
/// Each origin's steps are spelt out when the iterator comes to it: many roots may share one long path.
pub fn origins(pointer: IdRef<'_>) -> impl Iterator<Item = Origin<'_>> {
    // Paths are interned lists, so that they compare at once: 0 is empty, and `n` is entry `n - 1`.
    let mut paths = IndexSet::<(Step, usize), RandomState>::default();
    let mut reached = IndexMap::<Id, Option<usize>, RandomState>::default();
    let (mut pending, mut steps) = (vec![(pointer, Some(0))], Vec::new());
    while let Some((pointer, mut path)) = pending.pop() {
        match reached.get(&pointer.id()) {
            Some(&known) if known == path || known.is_none() => continue,
            Some(_) => path = None,
            None => {}
        }
        reached.insert(pointer.id(), path);
        if let Some(parent) = parent(pointer) {
            steps.clear();
            steps_back(pointer, &mut steps);
            let extend = |rest, &step| paths.insert_full((step, rest)).0 + 1;
            pending.push((parent, path.map(|rest| steps.iter().fold(rest, extend))));
        }
        let first = pending.len();
        pending.extend(choices(pointer).map(|choice| (choice, path)));
        pending[first..].reverse();
    }
    let unfold = move |path| {
        let entry = |path: usize| paths.get_index(path.checked_sub(1)?);
        std::iter::successors(entry(path), |link| entry(link.1)).map(|link| link.0).collect()
    };
    let reached = reached.into_iter().map(move |(id, path)| (pointer.module().id(id), path));
    let roots = reached.filter(|&(root, _)| is_root(root));
    roots.map(move |(root, path)| Origin { root, kind: RootKind::of(root), steps: path.map(&unfold) })
}

/// Whether `pointer` is not computed from other pointers by a chain, a copy, a cast, a select or a phi.
#[inline]
pub fn is_root(pointer: IdRef<'_>) -> bool {
    !matches!(pointer.opcode(), Op::Select | Op::Phi) && parent(pointer).is_none()
}

/// How far back a [`Tracer`] looks.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    /// Through copies, selects and phis, which keep the address.
    SameAddress,
    /// Through access chains and casts too, as far as the roots.
    Roots,
    /// Past roots too: from parameters to arguments, from calls to returned values, and from loads to whatever is
    /// stored anywhere in the same variable, also where it is passed to the function that loads. Stores through
    /// parameters and `OpCopyMemory` are not followed.
    Module,
}

/// The pointers that a [`Tracer`] found.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Found<'m> {
    /// None.
    Nothing,
    /// Exactly one.
    One(IdRef<'m>),
    /// These two, and perhaps more.
    Several(IdRef<'m>, IdRef<'m>),
}

impl<'m> Found<'m> {
    /// Those that it names.
    pub fn iter(self) -> impl Iterator<Item = IdRef<'m>> {
        let named = match self {
            Self::Nothing => [None, None],
            Self::One(only) => [Some(only), None],
            Self::Several(first, second) => [Some(first), Some(second)],
        };
        named.into_iter().flatten()
    }

    fn and(self, other: IdRef<'m>) -> Self {
        match self {
            Self::Nothing => Self::One(other),
            Self::One(first) if first != other => Self::Several(first, other),
            _ => self,
        }
    }

    fn join(self, other: Self) -> Self {
        other.iter().fold(self, Self::and)
    }
}

/// Finds pointers of some kind among a pointer and all that it may be computed from, and remembers the answers.
///
/// Its table is as large as the module: make one, not one for each function.
pub struct Tracer<'m> {
    reach: Reach,
    wanted: fn(IdRef<'m>) -> bool,
    known: Vec<(Node, Found<'m>)>,
    /// For an id's `Node::Pointer` and for its other node: one more than the place in `known`, or 0.
    places: IdMap<[u32; 2]>,
    /// Finds the variable that a pointer is loaded from.
    holders: Option<Box<Self>>,
}

/// Junctions keep the graph linear where many loads meet many stores, or many calls meet many returns.
#[derive(Clone, Copy)]
enum Node {
    Pointer(Id),
    /// All that is stored in a variable, or in those that are passed for a parameter.
    Stored(Id),
    /// All that a function returns.
    Returned(Id),
}

impl<'m> Tracer<'m> {
    /// Looks for the pointers that `wanted` accepts, such as [`is_root`].
    pub fn new(reach: Reach, wanted: fn(IdRef<'m>) -> bool) -> Self {
        Self { reach, wanted, known: Vec::new(), places: IdMap::default(), holders: None }
    }

    /// The wanted pointers that `pointer` is, or may be computed from.
    pub fn find(&mut self, pointer: IdRef<'m>) -> Found<'m> {
        // Most pointers are a few steps from a variable, and walking those is cheaper than remembering them.
        const SHORT: usize = 4;
        let (mut found, mut pointer) = (Found::Nothing, pointer);
        for _ in 0..SHORT {
            if (self.wanted)(pointer) {
                found = found.and(pointer);
            }
            match self.parent(pointer) {
                Some(parent) => pointer = parent,
                None if pointer.opcode().is_variable() => return found,
                None => break,
            }
        }
        found.join(self.solve(pointer))
    }

    fn parent(&self, pointer: IdRef<'m>) -> Option<IdRef<'m>> {
        parent(pointer).filter(|_| self.reach != Reach::SameAddress || pointer.opcode() == Op::CopyObject)
    }

    /// Adds the nodes behind `pointer` that are new, then lets what is found flow forward among them.
    fn solve(&mut self, pointer: IdRef<'m>) -> Found<'m> {
        let (module, first) = (pointer.module(), self.known.len());
        if first == 0 {
            self.places = IdMap::for_module(module);
        }
        let start = self.place(Node::Pointer(pointer.id()));
        let (mut edges, mut sources, mut next) = (Vec::new(), Vec::new(), first);
        while let Some((node, found)) = self.known.get_mut(next) {
            match *node {
                Node::Pointer(id) => {
                    if (self.wanted)(module.id(id)) {
                        *found = Found::One(module.id(id));
                    }
                    self.sources(module.id(id), &mut sources);
                }
                Node::Stored(holder) => {
                    match module.id(holder).def().filter(|def| def.opcode() == Op::FunctionParameter) {
                        Some(parameter) => arguments(parameter).for_each(|passed| self.held(passed, &mut sources)),
                        None => stored(module.id(holder), &mut sources),
                    }
                }
                Node::Returned(function) => sources.extend(returned(module.id(function))),
            }
            edges.extend(sources.drain(..).map(|source| (self.place(source), next)));
            next += 1;
        }
        edges.sort_unstable();
        let mut pending = edges.clone();
        while let Some((from, to)) = pending.pop() {
            let joined = self.known[to].1.join(self.known[from].1);
            if std::mem::replace(&mut self.known[to].1, joined) != joined {
                let onward = &edges[edges.partition_point(|edge| edge.0 < to)..];
                pending.extend(onward.iter().take_while(|edge| edge.0 == to));
            }
        }
        self.known[start].1
    }

    /// Where a node is in `known`, to which it is added if it is new.
    fn place(&mut self, node: Node) -> usize {
        let place = match node {
            Node::Pointer(id) => &mut self.places[id][0],
            Node::Stored(id) | Node::Returned(id) => &mut self.places[id][1],
        };
        if *place == 0 {
            self.known.push((node, Found::Nothing));
            *place = self.known.len() as u32;
        }
        *place as usize - 1
    }

    fn sources(&mut self, pointer: IdRef<'m>, sources: &mut Vec<Node>) {
        sources.extend(self.parent(pointer).into_iter().chain(choices(pointer)).map(|from| Node::Pointer(from.id())));
        let Some(def) = pointer.def().filter(|_| self.reach == Reach::Module) else { return };
        match def.opcode() {
            Op::FunctionCall => sources.push(Node::Returned(view::FunctionCall(def).function().id())),
            Op::FunctionParameter => sources.extend(arguments(def).map(|passed| Node::Pointer(passed.id()))),
            Op::Load => self.held(view::Load(def).pointer(), sources),
            _ => {}
        }
    }

    /// Adds the nodes for what a load through `pointer` may give.
    fn held(&mut self, pointer: IdRef<'m>, sources: &mut Vec<Node>) {
        let holders = self.holders.get_or_insert_with(|| Box::new(Self::new(Reach::Roots, is_root)));
        let is_followed = |&root: &IdRef<'m>| matches!(RootKind::of(root), RootKind::Variable | RootKind::Parameter);
        sources.extend(holders.find(pointer).iter().filter(is_followed).map(|root| Node::Stored(root.id())));
    }
}

fn arguments(parameter: InstRef<'_>) -> impl Iterator<Item = IdRef<'_>> {
    let place = parameter
        .function()
        .and_then(|function| Some((function, function.parameters().position(|other| other == parameter)?)));
    place.into_iter().flat_map(|(function, index)| function.calls().filter_map(move |call| call.arguments().get(index)))
}

fn returned(function: IdRef<'_>) -> impl Iterator<Item = Node> {
    let blocks = function.as_function().into_iter().flat_map(FunctionRef::blocks);
    blocks.filter_map(|block| Some(Node::Pointer(block.last().cast::<view::ReturnValue>()?.value().id())))
}

fn stored(variable: IdRef<'_>, sources: &mut Vec<Node>) {
    let initializer = variable.cast::<view::Variable>().and_then(view::Variable::initializer);
    sources.extend(initializer.map(|initializer| Node::Pointer(initializer.id())));
    let mut pending = vec![variable];
    while let Some(pointer) = pending.pop() {
        for used in pointer.uses() {
            match used.inst().cast::<view::Store>() {
                Some(store) if store.pointer().at == used.at => sources.push(Node::Pointer(store.object().id())),
                _ => pending.extend(derived(used)),
            }
        }
    }
}
