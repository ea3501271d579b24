//! Parsing signatures.

use super::cursor::{Cursor, Result};
use crate::{Convention, Extension, Layout, Param, Signature};

impl Cursor<'_> {
    pub fn param(&mut self) -> Result<Param> {
        Ok(if self.eat("aggregate") {
            Param::Aggregate(self.layout()?)
        } else if self.eat("aggregate_result") {
            Param::AggregateResult(self.layout()?)
        } else if self.eat("stack_copy") {
            let Layout { size, align, .. } = *self.layout()?;
            Param::StackCopy { size, align }
        } else if self.eat("reference") {
            Param::Reference
        } else if self.eat("result_address") {
            Param::ResultAddress
        } else if let Some(catch) = self.word(&super::CATCHES) {
            Param::Exception(catch)
        } else {
            let ty = self.ty()?;
            Param::Scalar(ty, self.word(&[(Extension::Zero, "zext"), (Extension::Sign, "sext")]).unwrap_or_default())
        })
    }

    fn layout(&mut self) -> Result<Box<Layout>> {
        self.expect("(")?;
        let ((size, align), mut fields) = (self.size_and_alignment()?, Vec::new());
        let (mut nested, mut in_memory, mut member_align) = (Vec::new(), false, align);
        while self.list_continues(false, ")")? {
            if self.eat("in_memory") {
                in_memory = true;
                continue;
            }
            if self.eat("member_align") {
                member_align = self.number()?;
                continue;
            }
            if self.eat("nested") {
                let start = self.number()?;
                self.expect("to")?;
                nested.push(start..self.number()?);
                continue;
            }
            let offset = self.number()?;
            self.expect(":")?;
            let mut others = [("i8x8", Layout::SHORT_VECTOR), ("i16x1", Layout::HALF_FLOAT)].into_iter();
            fields
                .push((offset, others.find(|other| self.eat(other.0)).map_or_else(|| self.ty(), |other| Ok(other.1))?));
        }
        Ok(Box::new(Layout { member_align, nested, in_memory, ..Layout::new(size, align, fields) }))
    }

    /// Reads a signature, leaving each parameter to `read_param`.
    pub fn signature(&mut self, mut read_param: impl FnMut(&mut Self) -> Result<Param>) -> Result<Signature> {
        let mut signature = Signature::default().with_convention(self.word(Convention::NAMED).unwrap_or_default());
        self.expect("(")?;
        self.list(")", |cursor| {
            match signature.variadic_after.is_none() && cursor.eat("...") {
                true => signature.variadic_after = Some(signature.params.len() as u32),
                false => signature.params.push(read_param(cursor)?),
            }
            Ok(())
        })?;
        while self.eat(if signature.results.is_empty() { "->" } else { "," }) {
            signature.results.push(self.param()?);
        }
        Ok(signature)
    }
}
