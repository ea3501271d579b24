//! As much of WASI's first preview as a filter in C needs: its arguments, the standard streams and the clock.

use std::cell::{Cell, OnceCell};
use std::io::{self, Read, Write};
use std::rc::Rc;
use std::time::SystemTime;

use crate::{Error, Extern, Instance, Module, Store, Value};

/// The numbers of errors.
const BAD_DESCRIPTOR: i32 = 8;
const BAD_ADDRESS: i32 = 21;
const INPUT_OUTPUT: i32 = 29;
const NOT_IMPLEMENTED: i32 = 52;

struct Process {
    /// Each ends in a zero.
    arguments: Vec<Vec<u8>>,
    memory: OnceCell<Extern>,
}

/// Instantiates a program, whose export `_start` then runs it. Its call of `proc_exit` ends this process.
pub fn instantiate(store: &mut Store, module: &Module<'_>, arguments: &[String]) -> Result<Instance, Error> {
    let arguments = arguments.iter().map(|argument| [argument.as_bytes(), &[0]].concat()).collect();
    let (process, mut imports) = (Rc::new(Process { arguments, memory: OnceCell::new() }), Vec::new());
    for (library, name, ty) in module.imports() {
        let gives_status = |ty: &&wasmparser::FuncType| matches!(ty.results(), [] | [wasmparser::ValType::I32]);
        let ty = ty.filter(|ty| library == "wasi_snapshot_preview1" && gives_status(ty));
        let ty = ty.ok_or_else(|| Error::Link(format!("unknown import {library}.{name}")))?;
        let (process, name) = (process.clone(), name.to_owned());
        imports.push(
            store.host_function(ty, move |values| vec![Value::I32(process.call(&name, values).err().unwrap_or(0))])?,
        );
    }
    let instance = store.instantiate(module, &imports)?;
    instance.get("memory").map(|memory| process.memory.get_or_init(|| memory.clone()));
    Ok(instance)
}

impl Process {
    fn call(&self, name: &str, values: &[Value]) -> Result<(), i32> {
        let number = |value: &Value| if let Value::I32(number) = *value { number as u32 as usize } else { 0 };
        match (name, &values.iter().map(number).collect::<Vec<_>>()[..]) {
            ("proc_exit", &[status]) => std::process::exit(status as i32),
            ("args_sizes_get", &[count, size]) => {
                self.put_word(count, self.arguments.len())?;
                self.put_word(size, self.arguments.iter().map(Vec::len).sum())
            }
            ("args_get", &[pointers, mut text]) => {
                self.arguments.iter().enumerate().try_for_each(|(index, argument)| {
                    self.put_word(pointers + 4 * index, text)?;
                    text += argument.len();
                    self.put(text - argument.len(), argument)
                })
            }
            ("environ_sizes_get", &[count, size]) => [count, size].into_iter().try_for_each(|at| self.put_word(at, 0)),
            ("clock_time_get", &[_, _, result]) => {
                let nanoseconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
                self.put(result, &nanoseconds.to_le_bytes())
            }
            ("fd_read", &[0, list, count, result]) => self.put_word(result, read(self.buffers(list, count)?)?),
            ("fd_write", &[1, list, count, result]) => {
                self.put_word(result, write(io::stdout(), self.buffers(list, count)?)?)
            }
            ("fd_write", &[2, list, count, result]) => {
                self.put_word(result, write(io::stderr(), self.buffers(list, count)?)?)
            }
            ("environ_get", _) | ("fd_close", [0..=2]) => Ok(()),
            _ if name.starts_with("fd_") => Err(BAD_DESCRIPTOR),
            _ => Err(NOT_IMPLEMENTED),
        }
    }

    fn bytes(&self, address: usize, length: usize) -> Result<&[Cell<u8>], i32> {
        self.memory.get().and_then(|memory| memory.bytes()?.get(address..address + length)).ok_or(BAD_ADDRESS)
    }

    fn put(&self, address: usize, bytes: &[u8]) -> Result<(), i32> {
        self.bytes(address, bytes.len())?.iter().zip(bytes).for_each(|(place, &byte)| place.set(byte));
        Ok(())
    }

    fn put_word(&self, address: usize, word: usize) -> Result<(), i32> {
        self.put(address, &(word as u32).to_le_bytes())
    }

    /// What a list of addresses and lengths refers to.
    fn buffers(&self, list: usize, count: usize) -> Result<Vec<&[Cell<u8>]>, i32> {
        let word = |bytes: &[Cell<u8>]| u32::from_le_bytes(std::array::from_fn(|index| bytes[index].get())) as usize;
        self.bytes(list, 8 * count)?.chunks(8).map(|entry| self.bytes(word(entry), word(&entry[4..]))).collect()
    }
}

fn read(buffers: Vec<&[Cell<u8>]>) -> Result<usize, i32> {
    let Some(buffer) = buffers.into_iter().find(|buffer| !buffer.is_empty()) else { return Ok(0) };
    let mut bytes = vec![0; buffer.len().min(1 << 16)];
    let count = io::stdin().read(&mut bytes).map_err(|_| INPUT_OUTPUT)?;
    buffer.iter().zip(&bytes[..count]).for_each(|(place, &byte)| place.set(byte));
    Ok(count)
}

fn write(mut stream: impl Write, buffers: Vec<&[Cell<u8>]>) -> Result<usize, i32> {
    let bytes: Vec<u8> = buffers.into_iter().flatten().map(Cell::get).collect();
    stream.write_all(&bytes).and_then(|()| stream.flush()).map(|()| bytes.len()).map_err(|_| INPUT_OUTPUT)
}
