//! The few values that are in registers at one point of a walk.

use firth_table::Table;

use crate::code::{Code, PerClass};
use crate::function::VirtualReg;
use crate::registers::{Class, Register};

/// For each class, a list of values with a `T` for each.
///
/// A value is found without a search, as in Briggs and Torczon's sparse sets: a table says where it was put last, and
/// the list says whether it is still there. So nothing has to be noted when it leaves.
pub(crate) struct Holding<T> {
    lists: PerClass<Vec<(VirtualReg, T)>>,
    place: Table<VirtualReg, u16>,
}

impl<T: Copy> Holding<T> {
    pub fn new(code: &Code) -> Self {
        let lists = code.value_counts.map(|values| Vec::with_capacity(values.min(Register::LIMIT / 2)));
        Holding { lists, place: Table::filled(code.values.len(), 0) }
    }

    #[inline]
    pub fn of(&self, class: Class) -> &[(VirtualReg, T)] {
        &self.lists[class.index()]
    }

    #[inline]
    pub fn find(&self, class: Class, value: VirtualReg) -> Option<usize> {
        let index = self.place[value].into();
        self.of(class).get(index).is_some_and(|entry: &(VirtualReg, T)| entry.0 == value).then_some(index)
    }

    #[inline]
    pub fn get(&self, class: Class, value: VirtualReg) -> Option<T> {
        self.find(class, value).map(|index| self.of(class)[index].1)
    }

    #[inline]
    pub fn at(&mut self, class: Class, index: usize) -> &mut T {
        &mut self.lists[class.index()][index].1
    }

    /// Adds a value that is not there yet.
    #[inline]
    pub fn push(&mut self, class: Class, value: VirtualReg, item: T) {
        self.place[value] = self.of(class).len() as u16;
        self.lists[class.index()].push((value, item));
    }

    #[inline]
    pub fn swap_remove(&mut self, class: Class, index: usize) -> (VirtualReg, T) {
        let list = &mut self.lists[class.index()];
        self.place[list[list.len() - 1].0] = index as u16;
        list.swap_remove(index)
    }

    /// Of the entries from `first` on, leaves only those that `keeps` accepts, in their order.
    #[inline]
    pub fn retain_from(&mut self, class: Class, first: usize, mut keeps: impl FnMut(VirtualReg, T) -> bool) {
        let (list, mut length) = (&mut self.lists[class.index()], first);
        for index in first..list.len() {
            let (value, item) = list[index];
            (list[length], self.place[value]) = ((value, item), length as u16);
            length += usize::from(keeps(value, item));
        }
        list.truncate(length);
    }

    pub fn iter(&self) -> impl Iterator<Item = (VirtualReg, T)> {
        self.lists.iter().flatten().copied()
    }

    pub fn clear(&mut self) {
        self.lists.iter_mut().for_each(Vec::clear);
    }
}
