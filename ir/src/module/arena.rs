//! Where instructions, blocks and functions live, and the short form of their handles.

use slotmap::{Key, KeyData, SlotMap};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A handle without its version, which is always the first, since an [`Arena`] never uses a slot twice.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Link<K>(u32, PhantomData<K>);

impl<K: Key> Link<K> {
    /// An arena's slots count from 1.
    pub const NONE: Self = Self::to_slot(0);

    #[inline]
    pub const fn to_slot(slot: u32) -> Self {
        Self(slot, PhantomData)
    }

    #[inline]
    pub fn slot(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub fn key(self) -> K {
        KeyData::from_ffi(1 << 32 | u64::from(self.0)).into()
    }
}

impl<K: Key> From<K> for Link<K> {
    #[inline]
    fn from(key: K) -> Self {
        Self::to_slot(key.data().as_ffi() as u32)
    }
}

/// A `slotmap` that fills its slots in order, and leaves the slot of what was removed empty.
#[derive(Clone)]
pub(crate) struct Arena<K: Key, T> {
    slots: SlotMap<K, T>,
    /// The slot that was filled last.
    newest: u32,
}

impl<K: Key, T> Arena<K, T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { slots: SlotMap::with_capacity_and_key(capacity), newest: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn reserve(&mut self, more: usize) {
        self.slots.reserve(more);
    }

    /// The link that the next value will have.
    #[inline]
    pub fn vacancy(&self) -> Link<K> {
        Link::to_slot(self.newest + 1)
    }

    #[inline(always)]
    pub fn insert(&mut self, value: T) -> Link<K> {
        let link = Link::from(self.slots.insert(value));
        debug_assert_eq!(link, self.vacancy());
        self.newest = link.slot();
        link
    }

    #[inline]
    pub fn remove(&mut self, link: Link<K>) {
        self.slots.detach(link.key());
    }

    #[inline]
    pub fn get(&self, link: Link<K>) -> Option<&T> {
        self.slots.get(link.key())
    }

    #[inline]
    pub fn get_mut(&mut self, link: Link<K>) -> Option<&mut T> {
        self.slots.get_mut(link.key())
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.slots.values()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.values_mut()
    }
}

impl<K: Key, T, L: Into<Link<K>>> Index<L> for Arena<K, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, link: L) -> &T {
        self.get(link.into()).expect(STALE)
    }
}

impl<K: Key, T, L: Into<Link<K>>> IndexMut<L> for Arena<K, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, link: L) -> &mut T {
        self.get_mut(link.into()).expect(STALE)
    }
}

const STALE: &str = "what the handle stands for was removed from the module";
