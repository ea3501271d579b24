//! Firth's C front end: preprocessor, parser, type checker and lowering.

mod check;
mod constant;
pub mod context;
pub mod diagnostic;
mod features;
mod function_options;
pub mod keyword;
mod lex;
mod literal;
mod lower;
pub mod name;
pub mod options;
mod parse;
pub mod preprocess;
pub mod sanitizers;
pub mod source;
pub mod suggest;
pub mod token;
mod tree;
mod types;

/// Compiles the translation unit that `preprocessor` reads. After an error, which is left among the context's
/// diagnostics, there is no module.
pub fn compile(preprocessor: &mut preprocess::Preprocessor<'_>) -> Option<firth::ir::Module> {
    let unit = parse::parse(preprocessor);
    let macros = preprocessor.macro_history();
    let context = &mut *preprocessor.context;
    if context.diagnostics.has_errors() {
        return None;
    }
    context.check_sizes(&unit);
    let (module, errors) = lower::lower(&unit, context, macros);
    for (location, message) in errors {
        context.error(location, message);
    }
    (!context.diagnostics.has_errors()).then_some(module)
}
