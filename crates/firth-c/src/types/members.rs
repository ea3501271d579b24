//! Finding a record's members by name, those of its anonymous members too, in logarithmic time.

use smallvec::SmallVec;

use super::{Record, Types};
use crate::name::Name;

/// The last step of the way to a member.
#[derive(Clone, Copy)]
struct Step {
    /// The anonymous member that holds the field, as an index into [`MemberIndex::anonymous`].
    within: Option<u32>,
    field: u32,
}

pub(crate) struct MemberIndex {
    /// Sorted by name.
    named: Vec<(Name, Step)>,
    anonymous: Vec<Step>,
}

impl MemberIndex {
    /// The indices of the fields that lead to a member.
    pub fn path(&self, name: Name) -> Option<SmallVec<[u32; 4]>> {
        let last = self.named[self.named.binary_search_by_key(&name, |member| member.0).ok()?].1;
        let steps = std::iter::successors(Some(last), |step| Some(self.anonymous[step.within? as usize]));
        let mut path: SmallVec<[u32; 4]> = steps.map(|step| step.field).collect();
        path.reverse();
        Some(path)
    }

    pub fn names(&self) -> Vec<Name> {
        self.named.iter().map(|member| member.0).collect()
    }

    /// A name that two members have.
    pub fn duplicate(&self) -> Option<Name> {
        self.named.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0)
    }
}

impl Types {
    /// The members of a complete record.
    pub fn members<'a>(&self, record: &'a Record) -> &'a MemberIndex {
        record.index.get_or_init(|| {
            let mut index = MemberIndex { named: Vec::with_capacity(record.fields.len()), anonymous: Vec::new() };
            self.add_members(record, None, &mut index);
            index.named.sort_unstable_by_key(|member| member.0);
            index
        })
    }

    fn add_members(&self, record: &Record, within: Option<u32>, index: &mut MemberIndex) {
        for (number, field) in (0..).zip(&record.fields) {
            let step = Step { within, field: number };
            if let Some(name) = field.name {
                index.named.push((name, step));
            } else if let Some(inner) = self.record(field.ty) {
                index.anonymous.push(step);
                self.add_members(inner, Some(index.anonymous.len() as u32 - 1), index);
            }
        }
    }
}
