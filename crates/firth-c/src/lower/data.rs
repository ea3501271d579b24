//! Static data.

use firth::ir::{self, Data, Handle, Relocation, Symbol, SymbolData, SymbolKind};

use super::ModuleLowering;
use crate::constant::{Base, Constant};
use crate::tree::{Definition, GlobalId, InitializerItem, StringId};

impl<'a> ModuleLowering<'a> {
    pub(super) fn define_data(&mut self, symbol: Symbol, id: GlobalId) {
        let (unit, global) = (self.unit, &self.unit.globals[id]);
        let mut data = Data::new(unit.types.size_of(global.ty), Vec::new());
        if let Definition::Object(initializer) = global.definition {
            let initializer = &unit.initializers[initializer];
            data = Data::new(data.size.max(initializer.size), initializer.bytes.clone());
            data.relocations = initializer.items.iter().map(|item| self.relocation(item)).collect();
        }
        self.module.define_data(symbol, data);
    }

    fn relocation(&mut self, item: &InitializerItem) -> Relocation {
        match self.unit.evaluate_initializer(item.value) {
            Some(Constant::Address(base, offset)) => Relocation::pointer(item.offset, self.base_symbol(base), offset),
            Some(Constant::LabelDifference(first, second)) => {
                let mut difference = Relocation::pointer(item.offset, self.label_symbol(first), 0);
                (difference.minus, difference.size) =
                    (Some(self.label_symbol(second)), self.unit.types.size_of(item.ty) as u8);
                difference
            }
            _ => {
                // A later declaration has made something weak that the initializer took for certain.
                self.errors
                    .push((self.unit.expressions[item.value].location, "the initializer is not constant".into()));
                Relocation::pointer(item.offset, Symbol::NONE, 0)
            }
        }
    }

    pub(super) fn base_symbol(&mut self, base: Base) -> Symbol {
        match base {
            Base::Global(global) => self.symbol(global),
            Base::String(string) => self.string_symbol(string),
            Base::Label(label) => self.label_symbol(label),
        }
    }

    pub(super) fn string_symbol(&mut self, string: StringId) -> Symbol {
        let (index, string) = (string.index(), &self.unit.strings[string]);
        if !string.is_object {
            return self.constant_symbol(&string.bytes, string.width.into());
        }
        let name = format!("__func__.{index}");
        self.module.find(&name).unwrap_or_else(|| {
            let symbol = self.private_data(name, string.bytes.clone(), 1);
            self.module.symbols[symbol].linkage = ir::Linkage::Internal;
            symbol
        })
    }

    /// Read-only bytes whose address need not be unique.
    pub(super) fn constant_symbol(&mut self, bytes: &'a [u8], align: u32) -> Symbol {
        if let Some(&known) = self.constants.get(&(bytes, align)) {
            return known;
        }
        let symbol = self.private_data(format!(".Lconstant.{}", self.constants.len()), bytes.to_vec(), align);
        self.constants.insert((bytes, align), symbol);
        symbol
    }

    pub(super) fn private_data(&mut self, name: String, bytes: Vec<u8>, align: u32) -> Symbol {
        let mut data = SymbolData::new(name, SymbolKind::Data, ir::Linkage::Private);
        (data.read_only, data.align) = (true, align);
        let symbol = self.module.declare(data);
        self.module.define_data(symbol, Data::new(bytes.len() as u64, bytes));
        symbol
    }
}
