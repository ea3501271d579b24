//! Calls that catch exceptions.
//!
//! Such a call has the exception as one more result, and a branch on it follows. So the way to a landing pad is an
//! edge like any other, and no pass needs to know of it:
//!
//! ```text
//! call @read(file) -> i32, cleanup       ; results: count, exception
//! branch (ne exception, 0), pad, next
//! ```
//!
//! The back end makes no test of that branch: the unwinder's table leads to the pad.

use super::{Builder, Results};
use crate::{Attributes, Block, Catch, Node, Op, Signature};

/// How often a call is taken to throw.
const THROWS: f32 = 1e-5;

/// Where control goes when an exception leaves a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Landing {
    /// A new block, which is still to be filled.
    pub block: Block,
    /// The address of the unwinder's `_Unwind_Exception`.
    pub exception: Node,
}

impl Builder<'_> {
    /// Like [`Builder::call`], but an exception that leaves the callee arrives at the landing. The builder goes on in a
    /// new block, where the callee has returned.
    pub fn try_call(
        &mut self,
        callee: Node,
        signature: &Signature,
        attributes: Attributes,
        args: &[Node],
        catch: Catch,
    ) -> (Results, Landing) {
        let mut results = self.call(callee, &signature.catching(catch), attributes, args);
        let exception = results.0.pop().expect("the signature has it");
        let (block, next, has_thrown) = (self.block(), self.block(), self.binary_int(Op::Ne, exception, 0));
        self.branch(has_thrown, block, next);
        self.weigh(&[THROWS, 1.0]);
        self.switch_to(next);
        (results, Landing { block, exception })
    }
}
