//! From Tiny's syntax tree to a Firth module. Every value is an `i64`.

use std::collections::HashMap;

use firth::ir::{
    Block, Builder, FileId, Function, Linkage, Module, Node, Op, Position, Signature, Symbol, Type, Variable,
};

use crate::syntax::{self, Action, Error, Expression, Statement};

/// The symbol and the number of parameters of each function.
type Functions<'s> = HashMap<&'s str, (Symbol, usize)>;

fn signature(parameters: usize) -> Signature {
    Signature::new(vec![Type::I64; parameters], [Type::I64])
}

/// The module leaves `print` undefined, for the host or the linker to supply.
pub fn module(path: &str, program: &[syntax::Function]) -> Result<Module, Error> {
    let mut module = Module::new(path);
    let file = module.files.push(path.to_owned());
    let mut declare = |name: &str| module.declare_function(name, Linkage::External);
    let mut functions = Functions::from([("print", (declare("print"), 1))]);
    for function in program {
        if functions.insert(function.name, (declare(function.name), function.parameters.len())).is_some() {
            return Err((function.line, format!("'{}' is defined twice", function.name)));
        }
    }
    for source in program {
        let mut function = Function::new(signature(source.parameters.len()));
        let builder = Builder::new(&mut function);
        Lowering { builder, functions: &functions, scope: Vec::new(), file, line: source.line }.function(source)?;
        module.define_function(functions[source.name].0, function);
    }
    Ok(module)
}

struct Lowering<'l> {
    builder: Builder<'l>,
    functions: &'l Functions<'l>,
    /// The variables in scope, the innermost last.
    scope: Vec<(&'l str, Variable)>,
    file: FileId,
    line: u32,
}

impl<'l> Lowering<'l> {
    fn function(&mut self, source: &syntax::Function<'l>) -> Result<(), Error> {
        let start = Position::new(self.file, source.line, 0);
        self.builder.function.extent = (start, Position::new(self.file, source.last_line, 0));
        self.builder.set_position(start);
        for (index, name) in source.parameters.iter().enumerate() {
            let value = self.builder.param(index);
            self.declare(name, value);
        }
        self.statements(&source.body)?;
        self.builder.set_position(self.builder.function.extent.1);
        let zero = self.builder.int(Type::I64, 0);
        self.builder.ret(&[zero]);
        Ok(())
    }

    fn declare(&mut self, name: &'l str, value: Node) {
        let variable = self.builder.variable(Type::I64);
        self.builder.write(variable, value);
        self.scope.push((name, variable));
    }

    fn variable(&self, name: &str) -> Result<Variable, Error> {
        let found = self.scope.iter().rfind(|entry| entry.0 == name);
        found.map(|entry| entry.1).ok_or_else(|| (self.line, format!("there is no variable '{name}'")))
    }

    fn statements(&mut self, statements: &[Statement<'l>]) -> Result<(), Error> {
        let outer = self.scope.len();
        for statement in statements {
            self.line = statement.line;
            self.builder.set_position(Position::new(self.file, statement.line, 0));
            self.builder.statement();
            self.action(&statement.action)?;
        }
        self.scope.truncate(outer);
        Ok(())
    }

    /// Fills `block` with `statements`, and goes on to `next`.
    fn arm(&mut self, block: Block, statements: &[Statement<'l>], next: Block) -> Result<(), Error> {
        self.builder.switch_to(block);
        self.statements(statements)?;
        self.builder.jump(next);
        Ok(())
    }

    fn action(&mut self, action: &Action<'l>) -> Result<(), Error> {
        match action {
            Action::Let(name, value) => {
                let value = self.expression(value)?;
                self.declare(name, value);
            }
            Action::Assign(name, value) => {
                let (variable, value) = (self.variable(name)?, self.expression(value)?);
                self.builder.write(variable, value);
            }
            Action::Return(value) => {
                let value = self.expression(value)?;
                self.builder.ret(&[value]);
            }
            Action::If(condition, then, otherwise) => {
                let [if_true, if_false, join] = [(); 3].map(|()| self.builder.block());
                self.branch(condition, if_true, if_false)?;
                self.arm(if_true, then, join)?;
                self.arm(if_false, otherwise, join)?;
                self.builder.switch_to(join);
            }
            Action::While(condition, statements) => {
                let [head, body, exit] = [(); 3].map(|()| self.builder.block());
                self.builder.jump(head);
                self.builder.switch_to(head);
                self.branch(condition, body, exit)?;
                self.arm(body, statements, head)?;
                self.builder.switch_to(exit);
            }
            Action::Evaluate(value) => _ = self.expression(value)?,
        }
        Ok(())
    }

    fn branch(&mut self, condition: &Expression, if_true: Block, if_false: Block) -> Result<(), Error> {
        let value = self.expression(condition)?;
        let holds = self.builder.binary_int(Op::Ne, value, 0);
        self.builder.branch(holds, if_true, if_false);
        Ok(())
    }

    fn expression(&mut self, expression: &Expression) -> Result<Node, Error> {
        Ok(match expression {
            Expression::Number(number) => self.builder.int(Type::I64, *number),
            Expression::Name(name) => self.builder.read(self.variable(name)?),
            Expression::Call(name, arguments) => self.call(name, arguments)?,
            Expression::Binary(operator, operands) => {
                let (left, right) = (self.expression(&operands[0])?, self.expression(&operands[1])?);
                let (op, left, right) = match *operator {
                    "+" => (Op::Add, left, right),
                    "-" => (Op::Sub, left, right),
                    "*" => (Op::Mul, left, right),
                    "/" => (Op::SDiv, left, right),
                    "%" => (Op::SRem, left, right),
                    "==" => (Op::Eq, left, right),
                    "!=" => (Op::Ne, left, right),
                    "<" => (Op::SLt, left, right),
                    "<=" => (Op::SLe, left, right),
                    ">" => (Op::SLt, right, left),
                    _ => (Op::SLe, right, left),
                };
                let value = self.builder.binary(op, left, right);
                if op.is_test() { self.builder.convert(Op::ZeroExtend, Type::I64, value) } else { value }
            }
        })
    }

    fn call(&mut self, name: &str, arguments: &[Expression]) -> Result<Node, Error> {
        let count = arguments.len();
        let Some(&(symbol, _)) = self.functions.get(name).filter(|entry| entry.1 == count) else {
            return Err((self.line, format!("there is no function '{name}' with {count} parameters")));
        };
        let arguments = arguments.iter().map(|argument| self.expression(argument)).collect::<Result<Vec<_>, _>>()?;
        Ok(self.builder.call_symbol(symbol, &signature(count), &arguments)[0])
    }
}
