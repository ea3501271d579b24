//! Passes over values.

pub(crate) mod expand_divisions;
pub(crate) mod fold_globals;
pub(crate) mod hints;
pub(crate) mod infer_signs;
pub(crate) mod library_calls;
pub(crate) mod merge_phis;
pub(crate) mod object_sizes;
pub(crate) mod propagate_constants;
pub(crate) mod regroup;
pub(crate) mod reuse_results;
pub(crate) mod wrap_indices;
