//! How numbers, containers, structs and enums are stored.
//!
//! A number takes seven bits to the byte (LEB128), a sequence starts with its length, and an enum with its variant.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::debug::{DeclarationId, TypeId};
use crate::{FileId, Handle, SlotName, Symbol, Table};

/// New numbers for all that a module's tables hold, for a value that moves to another module.
pub trait Renumbering {
    fn symbol(&mut self, old: Symbol) -> Symbol;
    /// `None` makes the positions in that file unknown.
    fn file(&mut self, old: FileId) -> Option<FileId>;
    fn ty(&mut self, old: TypeId) -> TypeId;
    fn declaration(&mut self, old: DeclarationId) -> DeclarationId;
    fn slot_name(&mut self, old: SlotName) -> SlotName;
}

/// A part of a module. One list of its fields serves to save it, to load it and to move it, so none can miss a field.
pub trait Stored: Sized {
    fn write(&self, out: &mut Vec<u8>);

    fn read(input: &mut &[u8]) -> Option<Self>;

    #[inline]
    fn renumber(&mut self, _: &mut dyn Renumbering) {}

    fn write_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.write(out));
    }

    fn read_all(count: usize, input: &mut &[u8]) -> Option<Vec<Self>> {
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(Self::read(input)?);
        }
        Some(items)
    }
}

/// Stores the listed fields of a struct. Those after the semicolon are not stored, and get their defaults.
#[macro_export]
macro_rules! record {
    ($($name:ident { $($field:tt),* $(; $($transient:ident),*)? })*) => {$(
        impl Stored for $name {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            #[allow(clippy::init_numbered_fields, reason = "one form serves both kinds of struct")]
            fn read(input: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: Stored::read(input)?,)* $($($transient: Default::default(),)*)? })
            }

            fn renumber(&mut self, numbers: &mut dyn Renumbering) {
                $(self.$field.renumber(numbers);)*
            }
        }
    )*};
}

/// Stores an enum, given a pattern for each variant that names all its fields.
macro_rules! choice {
    ($($name:ident { $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})?),* })*) => {$(
        const _: () = {
            enum Tag { $($variant),* }

            impl Stored for $name {
                fn write(&self, out: &mut Vec<u8>) {
                    match self {$(
                        $name::$variant $(($($item),*))? $({$($field),*})? => {
                            out.push(Tag::$variant as u8);
                            $($($item.write(out);)*)? $($($field.write(out);)*)?
                        }
                    )*}
                }

                fn read(input: &mut &[u8]) -> Option<Self> {
                    let tag = u8::read(input)?;
                    $(if tag == Tag::$variant as u8 {
                        $($(let $item = Stored::read(input)?;)*)? $($(let $field = Stored::read(input)?;)*)?
                        return Some($name::$variant $(($($item),*))? $({$($field),*})?);
                    })*
                    None
                }

                fn renumber(&mut self, _numbers: &mut dyn Renumbering) {
                    match self {$(
                        $name::$variant $(($($item),*))? $({$($field),*})? => {
                            $($($item.renumber(_numbers);)*)? $($($field.renumber(_numbers);)*)?
                        }
                    )*}
                }
            }
        };
    )*};
}

/// Stores a handle, without its brand. One into a table of the module names the method that renumbers it.
macro_rules! handles {
    ($($name:ident $(=> $method:ident)?),*) => {$(
        impl Stored for $name {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                self.some().map_or(0, |handle| handle.index() + 1).write(out);
            }

            #[inline]
            fn read(input: &mut &[u8]) -> Option<Self> {
                Some(usize::read(input)?.checked_sub(1).map_or(Self::NONE, Self::new))
            }

            $(fn renumber(&mut self, numbers: &mut dyn Renumbering) {
                *self = self.some().map_or(Self::NONE, |old| numbers.$method(old));
            })?
        }
    )*};
}

pub(super) use {choice, handles};

impl Stored for u8 {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    #[inline]
    fn read(input: &mut &[u8]) -> Option<u8> {
        input.split_off_first().copied()
    }

    fn write_all(items: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(items);
    }

    fn read_all(count: usize, input: &mut &[u8]) -> Option<Vec<u8>> {
        Some(input.split_off(..count)?.to_vec())
    }
}

/// The bit of a number's byte that says that another follows.
const MORE: u8 = 0x80;

impl Stored for u64 {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= MORE.into() {
            out.push(rest as u8 | MORE);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    #[inline]
    fn read(input: &mut &[u8]) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = u8::read(input)?;
            number |= u64::from(byte & !MORE).checked_shl(shift)?;
            if byte < MORE {
                return Some(number);
            }
            shift += 7;
        }
    }
}

/// Stores a type as another, given the conversions there and back.
#[macro_export]
macro_rules! converted {
    ($($name:ty => $form:ty: $to:expr, $from:expr;)*) => {$(
        impl Stored for $name {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                let convert: fn(&$name) -> $form = $to;
                convert(self).write(out);
            }

            #[inline]
            fn read(input: &mut &[u8]) -> Option<Self> {
                <$form>::read(input).and_then($from)
            }
        }
    )*};
}

converted! {
    bool => u8: |&flag| flag.into(), |byte| Some(byte != 0);
    u16 => u64: |&number| number.into(), |number| number.try_into().ok();
    u32 => u64: |&number| number.into(), |number| number.try_into().ok();
    usize => u64: |&number| number as u64, |number| number.try_into().ok();
    f32 => u32: |number| number.to_bits(), |bits| Some(f32::from_bits(bits));
    // The sign goes into the lowest bit, so that a small negative number is short too.
    i64 => u64: |&number| (number << 1 ^ number >> 63) as u64, |bits| Some((bits >> 1) as i64 ^ -(bits as i64 & 1));
    u128 => (u64, u64): |&bits| (bits as u64, (bits >> 64) as u64), |it| Some(u128::from(it.1) << 64 | u128::from(it.0));
    i128 => u128: |&number| number as u128, |bits| Some(bits as i128);
    Range<u32> => (u32, u32): |range| (range.start, range.end), |(start, end)| Some(start..end);
    Range<usize> => (usize, usize): |range| (range.start, range.end), |(start, end)| Some(start..end);
    Arc<str> => String: |text| text.to_string(), |text| Some(text.into());
    Arc<[String]> => Vec<String>: |texts| texts.to_vec(), |texts| Some(texts.into());
}

fn write_sequence<T: Stored>(items: &[T], out: &mut Vec<u8>) {
    items.len().write(out);
    T::write_all(items, out);
}

/// The length of a sequence. Every item takes a byte at least, which bounds what a wrong length can allocate.
pub(super) fn read_length(input: &mut &[u8]) -> Option<usize> {
    usize::read(input).filter(|&length| length <= input.len())
}

impl Stored for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_sequence(self.as_bytes(), out);
    }

    fn read(input: &mut &[u8]) -> Option<String> {
        String::from_utf8(Vec::read(input)?).ok()
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_sequence(self, out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        T::read_all(read_length(input)?, input)
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        self.iter_mut().for_each(|item| item.renumber(numbers));
    }
}

impl<K: Handle, T: Stored> Stored for Table<K, T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_sequence(self.values(), out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Vec::read(input).map(Table::from)
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        self.values_mut().iter_mut().for_each(|item| item.renumber(numbers));
    }
}

impl<A: smallvec::Array<Item: Stored>> Stored for SmallVec<A> {
    fn write(&self, out: &mut Vec<u8>) {
        write_sequence(self, out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let mut items = SmallVec::new();
        for _ in 0..read_length(input)? {
            items.push(Stored::read(input)?);
        }
        Some(items)
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        self.iter_mut().for_each(|item| item.renumber(numbers));
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    fn write(&self, out: &mut Vec<u8>) {
        T::write_all(self, out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        T::read_all(N, input)?.try_into().ok()
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        self.iter_mut().for_each(|item| item.renumber(numbers));
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_sequence(self.as_slice(), out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        if bool::read(input)? { T::read(input).map(Some) } else { Some(None) }
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        self.iter_mut().for_each(|item| item.renumber(numbers));
    }
}

impl<T: Stored> Stored for Box<T> {
    fn write(&self, out: &mut Vec<u8>) {
        T::write(self, out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        T::read(input).map(Box::new)
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        T::renumber(self, numbers);
    }
}

macro_rules! tuples {
    ($(($($index:tt $item:ident),*))*) => {$(
        impl<$($item: Stored),*> Stored for ($($item,)*) {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$index.write(out);)*
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                Some(($($item::read(input)?,)*))
            }

            fn renumber(&mut self, numbers: &mut dyn Renumbering) {
                $(self.$index.renumber(numbers);)*
            }
        }
    )*};
}

tuples! { (0 A, 1 B) (0 A, 1 B, 2 C) }
