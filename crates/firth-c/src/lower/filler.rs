//! `-ftrivial-auto-var-init=`: the bytes of a variable that has no initializer. As in GCC, padding is always zero.
//! `__builtin_clear_padding` shares the knowledge of where padding is.

use firth::ir::{self, Access, Node, Op};
use rustc_hash::FxHashMap;

use super::function::FunctionLowering;
use super::place::Place;
use super::shape::Shape;
use crate::tree::LocalId;
use crate::types::Type;

/// A type of up to this size is filled by one copy of a constant; a larger one part by part.
const MAX_IMAGE: u64 = 4096;

/// The bytes of a `long double` that hold its value.
const EXTENDED_BYTES: usize = 10;

impl FunctionLowering<'_, '_> {
    pub(super) fn fill_uninitialized(&mut self, id: LocalId) {
        let Some(filler) = self.options.filler else { return };
        let (ty, place) = (self.unit.locals[id].ty, self.local(id));
        let memory = if let Place::Memory(memory) = place { memory } else { self.temporary(ty) };
        self.fill_object(memory.address, ty, if self.types.is_bool(ty) { 0 } else { filler });
        if let Place::Variable(_) = place {
            let value = self.load(Place::Memory(memory), ty);
            self.initialize_with(place, ty, value);
        }
    }

    /// Whether this is `long double` or its complex type.
    pub(super) fn is_padded_float(&self, ty: Type) -> bool {
        self.types.is_arithmetic(ty) && self.shape(self.types.component(ty)) == Shape::Scalar(ir::Type::F80)
    }

    fn fill_bytes(&mut self, address: Node, byte: u8, length: Node) {
        let byte = self.builder.int(ir::Type::I8, byte.into());
        self.builder.fill(address, byte, length, Access::aligned(1));
    }

    fn fill_object(&mut self, address: Node, ty: Type, filler: u8) {
        let (types, length) = (self.types, self.size_of(ty));
        let is_small = |ty| !types.has_variable_size(ty) && types.size_of(ty) <= MAX_IMAGE;
        let element = types.innermost_element(ty);
        let masks = &mut FxHashMap::default();
        if filler == 0
            || types.has_variable_size(element)
            || is_small(element) && self.value_bits(element, masks).iter().all(|&bits| bits == u8::MAX)
        {
            self.fill_bytes(address, filler, length);
        } else if is_small(ty) {
            let image = self.value_bits(ty, masks).into_iter().map(|bits| bits & filler).collect();
            let image = self.module.private_data(format!(".Lfiller.{}", self.module.module.symbols.len()), image, 1);
            let image = self.builder.symbol_address(image);
            self.builder.copy(address, image, length, Access::aligned(1));
        } else if element != ty {
            self.for_each_element(address, length, element, &|this, part| this.fill_object(part, element, filler));
        } else if let Some(record) = types.record(ty).filter(|record| !record.is_union()) {
            self.fill_bytes(address, 0, length);
            for field in record.fields.iter().filter(|field| !field.is_padding()) {
                let part = self.builder.offset(address, field.offset as i64);
                match field.bits.map(|bits| self.size(bits.bytes())) {
                    Some(length) => self.fill_bytes(part, filler, length),
                    None => self.fill_object(part, field.ty, filler),
                }
            }
        } else {
            self.fill_bytes(address, filler, length);
        }
    }

    pub(super) fn clear_padding(&mut self, address: Node, ty: Type) {
        let element = self.types.innermost_element(ty);
        let mask = self.value_bits(element, &mut FxHashMap::default());
        if element == ty {
            self.apply_mask(address, &mask);
        } else if mask.iter().any(|&bits| bits != u8::MAX) {
            let length = self.size_of(ty);
            self.for_each_element(address, length, element, &|this, part| this.apply_mask(part, &mask));
        }
    }

    fn apply_mask(&mut self, address: Node, mask: &[u8]) {
        let mut offset = 0;
        for run in mask.chunk_by(|&first, &second| first == 0 && second == 0) {
            if run[0] == 0 {
                let (part, length) = (self.builder.offset(address, offset), self.size(run.len() as u64));
                self.fill_bytes(part, 0, length);
            } else if run[0] != u8::MAX {
                let part = self.builder.offset(address, offset);
                let byte = self.builder.load(ir::Type::I8, part, Access::aligned(1));
                let kept = self.builder.binary_int(Op::And, byte, (run[0] as i8).into());
                self.builder.store(part, kept, Access::aligned(1));
            }
            offset += run.len() as i64;
        }
    }

    fn for_each_element(&mut self, address: Node, length: Node, element: Type, visit: &dyn Fn(&mut Self, Node)) {
        let (done, zero) = (self.builder.variable(ir::Type::I64), self.size(0));
        let [test, body, exit] = [(); 3].map(|()| self.builder.block());
        self.builder.write(done, zero);
        self.continue_in(test);
        let offset = self.builder.read(done);
        let has_more = self.builder.binary(Op::ULt, offset, length);
        self.builder.branch(has_more, body, exit);
        self.builder.switch_to(body);
        let part = self.builder.binary(Op::PtrAdd, address, offset);
        visit(self, part);
        let next = self.builder.binary_int(Op::Add, offset, self.types.size_of(element) as i64);
        self.builder.write(done, next);
        self.builder.jump(test);
        self.builder.switch_to(exit);
    }

    /// The bytes of a small type, with ones in the bits that are not padding.
    fn value_bits(&self, ty: Type, known: &mut FxHashMap<Type, Vec<u8>>) -> Vec<u8> {
        if let Some(mask) = known.get(&ty) {
            return mask.clone();
        }
        let mut mask = vec![0; self.types.size_of(ty) as usize];
        if let Some((element, _)) = self.types.array(ty) {
            let each = if mask.is_empty() { Vec::new() } else { self.value_bits(element, known) };
            mask.iter_mut().zip(each.iter().cycle()).for_each(|(bits, &each)| *bits = each);
        } else if let Some(record) = self.types.record(ty) {
            for field in record.fields.iter().filter(|field| !field.is_padding()) {
                let part = &mut mask[field.offset as usize..];
                match field.bits.map(|bits| (usize::from(bits.shift), usize::from(bits.width))) {
                    Some((shift, width)) => (shift..shift + width).for_each(|bit| part[bit / 8] |= 1 << (bit % 8)),
                    None => part.iter_mut().zip(self.value_bits(field.ty, known)).for_each(|(bits, own)| *bits |= own),
                }
            }
        } else if self.is_padded_float(ty) {
            let each = self.types.size_of(self.types.component(ty)) as usize;
            mask.chunks_mut(each).for_each(|part| part[..EXTENDED_BYTES].fill(u8::MAX));
        } else {
            mask.fill(u8::MAX);
        }
        known.insert(ty, mask.clone());
        mask
    }
}
