//! How functions are called, and what they promise.

use crate::Type;
use crate::flag_set::flag_set;

/// How an integer that is narrower than the ABI's smallest is widened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Extension {
    /// The upper bits may be anything.
    #[default]
    None,
    /// They are zeros.
    Zero,
    /// They are copies of the sign.
    Sign,
}

/// What the ABI needs to know about a struct, union or array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layout {
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes.
    pub align: u32,
    /// The greatest alignment of a member. It is less than `align` only where the aggregate itself asks for more.
    pub member_align: u32,
    /// Every scalar or vector inside, with its offset; they may overlap. A bit-field counts as the bytes that it
    /// touches. The list may be empty if the size is above 64 bytes, as no ABI passes so much in registers.
    pub fields: Vec<(u64, Type)>,
    /// The runs of `fields` that are aggregates of their own, an outer one before those within it. They matter only
    /// where a union overlays an `f80`, and may otherwise be left out.
    pub nested: Vec<std::ops::Range<usize>>,
    /// Whether it travels in memory whatever its fields are, because it holds something that no register carries.
    pub in_memory: bool,
}

impl Layout {
    /// The type of a field that is a vector of eight bytes. No value has it.
    pub const SHORT_VECTOR: Type = Type::Vector(crate::Lane::I8, 8);
    /// The type of a field that is a float of two bytes. No value has it.
    pub const HALF_FLOAT: Type = Type::Vector(crate::Lane::I16, 1);

    /// A layout.
    pub fn new(size: u64, align: u32, fields: Vec<(u64, Type)>) -> Layout {
        Layout { size, align, member_align: align, fields, nested: Vec::new(), in_memory: false }
    }
}

/// What a call does about an exception that would unwind its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Catch {
    /// It takes the exception on its way to a handler further up, and passes it on with `_Unwind_Resume`.
    Cleanup,
    /// The same, and also if a signal's handler starts the unwinding between two such calls with one landing pad, as
    /// when a thread is cancelled asynchronously. No value stays in a register across such a call.
    Asynchronous,
    /// It is the handler of every exception.
    All,
}

/// One parameter or result. Every kind but `Scalar` is an address, both at the call and in the callee.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Param {
    /// A value.
    Scalar(Type, Extension),
    /// An aggregate by value: the caller gives the address of its bytes and the callee gets that of its own copy.
    Aggregate(Box<Layout>),
    /// Where the callee leaves the aggregate that it returns; the callee can reach that memory in no other way.
    /// It comes first, and the signature has no results.
    AggregateResult(Box<Layout>),
    /// The last result of a call that catches: null if the callee returned, and else the exception that left it.
    /// The other results are then undefined. [`Builder::try_call`](crate::Builder::try_call) adds it.
    Exception(Catch),
    /// After ABI lowering: an aggregate that travels on the stack.
    StackCopy {
        /// The size in bytes.
        size: u64,
        /// The alignment in bytes.
        align: u32,
    },
    /// After ABI lowering: the address of a result that is returned in memory.
    ResultAddress,
    /// After ABI lowering: the address of a copy of an aggregate, which even a function without effects may change.
    Reference,
}

impl Param {
    /// The type of the node that stands for this parameter.
    pub fn ty(&self) -> Type {
        match self {
            Param::Scalar(ty, _) => *ty,
            _ => Type::POINTER,
        }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Param {
        Param::Scalar(ty, Extension::None)
    }
}

/// Where arguments travel, and which registers a callee keeps. A call must have the convention of its callee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Convention {
    /// That of the target's C compilers.
    #[default]
    C,
    /// Any such function can make a tail call to any other with its results, whatever the arguments are: the callee
    /// takes them off the stack. With scalar arguments that all fit in registers, it is C's.
    Tail,
    /// C's, but the callee keeps nearly all the general registers. It is for calls that seldom happen, and is Clang's.
    PreserveMost,
    /// The same, and it keeps the vector registers too.
    PreserveAll,
    /// The callee keeps only the frame pointer, and more arguments travel in registers. It is for the handlers of an
    /// interpreter that end in tail calls, and is Clang's.
    PreserveNone,
}

impl Convention {
    /// Each but C's, with its name in IR text.
    pub const NAMED: &[(Convention, &str)] = &[
        (Convention::Tail, "tail"),
        (Convention::PreserveMost, "preserve_most"),
        (Convention::PreserveAll, "preserve_all"),
        (Convention::PreserveNone, "preserve_none"),
    ];

    /// Its name.
    pub fn name(self) -> &'static str {
        Convention::NAMED.iter().find(|row| row.0 == self).map_or("c", |row| row.1)
    }

    /// Whether a callee keeps registers that C's would not.
    pub fn keeps_more(self) -> bool {
        matches!(self, Convention::PreserveMost | Convention::PreserveAll)
    }
}

/// The parameters and results of a function or a call. That of a variadic call lists every argument.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Signature {
    /// The parameters.
    pub params: Vec<Param>,
    /// The results: any number of scalars and vectors.
    pub results: Vec<Param>,
    /// For a variadic function, how many of the parameters are named.
    pub variadic_after: Option<u32>,
    /// The calling convention.
    pub convention: Convention,
}

impl Signature {
    /// A signature that is not variadic.
    pub fn new<P: Into<Param>>(params: impl IntoIterator<Item = P>, results: impl IntoIterator<Item = P>) -> Signature {
        Signature {
            params: params.into_iter().map(Into::into).collect(),
            results: results.into_iter().map(Into::into).collect(),
            variadic_after: None,
            convention: Convention::C,
        }
    }

    /// The same signature for a variadic function, of whose parameters so many are named.
    pub fn variadic_after(self, named: u32) -> Signature {
        Signature { variadic_after: Some(named), ..self }
    }

    /// The same signature with another calling convention.
    pub fn with_convention(self, convention: Convention) -> Signature {
        Signature { convention, ..self }
    }

    /// What a call with this signature catches.
    pub fn catches(&self) -> Option<Catch> {
        match self.results.last() {
            Some(&Param::Exception(catch)) => Some(catch),
            _ => None,
        }
    }

    /// The results that the callee returns.
    pub fn returned(&self) -> &[Param] {
        &self.results[..self.results.len() - usize::from(self.catches().is_some())]
    }

    /// The signature of a call to the same function that catches.
    pub fn catching(&self, catch: Catch) -> Signature {
        let results = self.returned().iter().cloned().chain([Param::Exception(catch)]).collect();
        Signature { params: self.params.clone(), results, ..*self }
    }

    /// The type of a call's node: that of the result if there is exactly one and nothing is caught, else `Void`.
    pub fn call_type(&self) -> Type {
        match &self.results[..] {
            [only] if self.catches().is_none() => only.ty(),
            _ => Type::Void,
        }
    }
}

flag_set! {
    /// Promises and wishes about a function, or about one call.
    Attributes: u32 {
        /// It never returns.
        NO_RETURN = 0, "noreturn";
        /// It may return twice, like `setjmp`.
        RETURNS_TWICE = 1, "returns_twice";
        /// It writes no memory that its caller can see.
        READ_ONLY = 2, "readonly";
        /// It neither reads nor writes memory that its caller can see.
        NO_MEMORY = 3, "nomemory";
        /// It always returns. With `READ_ONLY` or `NO_MEMORY`, a call whose result is unused can go.
        ALWAYS_RETURNS = 4, "returns";
        /// Its result points to memory that nothing else points to, like `malloc`'s.
        ALLOCATES = 5, "allocates";
        /// It seldom runs.
        COLD = 6, "cold";
        /// It runs often.
        HOT = 7, "hot";
        /// The source asks for inlining.
        INLINE_HINT = 8, "inline";
        /// It is inlined at every level of optimization.
        ALWAYS_INLINE = 9, "always_inline";
        /// It is never inlined.
        NO_INLINE = 10, "noinline";
        /// Its callers learn nothing from its body, nor it from them.
        OPAQUE = 11, "opaque";
        /// It gets no coverage or profile counters.
        NO_PROFILE = 12, "noprofile";
        /// The call must be a tail call.
        MUST_TAIL = 13, "musttail";
        /// Its float operations depend on the current rounding mode.
        ROUNDING_MATH = 14, "rounding_math";
        /// It gets no canary, whatever the options say.
        NO_CANARY = 15, "nocanary";
        /// It gets a canary, whatever the options say.
        CANARY = 16, "canary";
        /// It keeps a frame pointer.
        FRAME_POINTER = 17, "frame_pointer";
        /// Its frame stays on the stack during every call that need not be a tail call.
        NO_TAIL_CALLS = 18, "no_tail_calls";
        /// Its switches make no indirect jump.
        NO_JUMP_TABLES = 19, "no_jump_tables";
        /// Its loops do not become calls to `memcpy` or `memset`.
        KEEP_LOOPS = 20, "keep_loops";
        /// Every call in it is inlined, if it can be.
        FLATTEN = 21, "flatten";
        /// The call's first argument is a factor of the size of the object that it returns.
        SIZE_FIRST = 22, "size_first";
        /// Its second is.
        SIZE_SECOND = 23, "size_second";
        /// Its third is.
        SIZE_THIRD = 24, "size_third";
        /// Its fourth is.
        SIZE_FOURTH = 25, "size_fourth";
        /// Where it is inlined, its code has the position of the call: errors and debuggers do not lead into it.
        ARTIFICIAL = 26, "artificial";
        /// It may be called with a stack that is not aligned as the calling convention demands.
        REALIGN_STACK = 27, "realign_stack";
        /// Calls to it go through the global offset table, if another object defines it.
        NO_PLT = 28, "noplt";
        /// No exception leaves it.
        NO_UNWIND = 29, "nounwind";
        /// No garbage is collected during a call of it, so that is no safepoint.
        NO_COLLECTION = 31, "nocollect";
    }
}

impl Attributes {
    /// For each of a call's first arguments, the mark that makes it a factor of the size of the result's object.
    pub const SIZE_ARGUMENTS: [Attributes; 4] =
        [Self::SIZE_FIRST, Self::SIZE_SECOND, Self::SIZE_THIRD, Self::SIZE_FOURTH];

    /// What still holds for a call whose arguments have changed places.
    pub fn without_sizes(self) -> Attributes {
        Self::SIZE_ARGUMENTS.into_iter().fold(self, Attributes::without)
    }

    /// Whether a call with these attributes may write memory.
    pub fn may_write(self) -> bool {
        !self.has(Self::READ_ONLY | Self::NO_MEMORY)
    }

    /// What holds for a call with this signature. One that passes an aggregate reads it, and one that returns an
    /// aggregate writes it, however little its callee touches other memory.
    pub(crate) fn for_call(self, signature: &Signature) -> Attributes {
        // Anything may have been written by the time of a second return.
        let own = if self.has(Self::RETURNS_TWICE) { self.without(Self::READ_ONLY | Self::NO_MEMORY) } else { self };
        // A call that catches comes back even from a callee that can only throw.
        let own = if signature.catches().is_some() { own.without(Self::NO_RETURN) } else { own };
        signature.params.iter().fold(own, |attributes, param| match param {
            Param::AggregateResult(_) | Param::ResultAddress | Param::Reference => {
                attributes.without(Self::READ_ONLY | Self::NO_MEMORY)
            }
            Param::Aggregate(_) | Param::StackCopy { .. } if attributes.has(Self::NO_MEMORY) => {
                attributes.without(Self::NO_MEMORY) | Self::READ_ONLY
            }
            _ => attributes,
        })
    }

    /// Whether an exception may leave a call with these attributes, for its caller to catch.
    pub fn may_unwind(self) -> bool {
        !self.has(Self::NO_UNWIND | Self::ALWAYS_RETURNS | Self::RETURNS_TWICE | Self::MUST_TAIL)
    }

    /// Whether a collector may move objects during a call with these attributes.
    pub fn may_collect(self) -> bool {
        self.may_write() && !self.has(Self::NO_COLLECTION)
    }

    /// Whether a call with these attributes does nothing but compute its results.
    pub fn is_removable(self) -> bool {
        !self.may_write() && self.has(Self::ALWAYS_RETURNS)
    }
}
