//! Python's pickle format, as far as PyTorch uses it. Calls are recorded and never made.

use std::collections::HashMap;

/// An index into [`Pickle::values`]. Indices keep shared and cyclic objects cheap and harmless.
pub type Object = usize;

enum Value {
    Integer(i64),
    /// A string, or a global as "module name".
    Text(String),
    /// A tuple or list, or a dictionary's keys and values in turn.
    Items(Vec<Object>),
    /// A function, its arguments, and the items set on its result.
    Call(Object, Object, Vec<Object>),
    Unused,
}

pub struct Pickle {
    values: Vec<Value>,
    pub root: Object,
}

#[derive(Debug, thiserror::Error)]
#[error("its pickle cannot be read at byte {byte}")]
pub struct Unreadable {
    byte: usize,
}

impl Pickle {
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let mut machine = Machine {
            bytes,
            values: Vec::new(),
            stack: Vec::new(),
            marks: Vec::new(),
            memo: HashMap::new(),
        };
        match machine.run() {
            Some(root) => Ok(Self { values: machine.values, root }),
            None => Err(Unreadable { byte: bytes.len() - machine.bytes.len() }),
        }
    }

    pub fn size(&self, object: Object) -> Option<usize> {
        let Value::Integer(value) = self.values[object] else { return None };
        value.try_into().ok()
    }

    pub fn text(&self, object: Object) -> Option<&str> {
        let Value::Text(text) = &self.values[object] else { return None };
        Some(text)
    }

    pub fn items(&self, object: Object) -> Option<&[Object]> {
        let (Value::Items(items) | Value::Call(_, _, items)) = &self.values[object] else {
            return None;
        };
        Some(items)
    }

    /// The arguments, if the object is a call of `function`.
    pub fn call(&self, object: Object, function: &str) -> Option<&[Object]> {
        let Value::Call(called, arguments, _) = self.values[object] else { return None };
        self.items(arguments).filter(|_| self.text(called) == Some(function))
    }

    /// A dictionary's entries that have text keys.
    pub fn entries(&self, object: Object) -> Vec<(&str, Object)> {
        let pairs = self.items(object).unwrap_or_default().as_chunks().0.iter();
        pairs.filter_map(|[key, value]| Some((self.text(*key)?, *value))).collect()
    }
}

struct Machine<'a> {
    bytes: &'a [u8],
    values: Vec<Value>,
    stack: Vec<Object>,
    marks: Vec<usize>,
    memo: HashMap<usize, Object>,
}

impl<'a> Machine<'a> {
    fn run(&mut self) -> Option<Object> {
        loop {
            match self.take(1)?[0] {
                b'.' => return self.stack.pop(),
                opcode => self.execute(opcode)?,
            }
        }
    }

    /// The comments give the opcodes' names in Python's `pickletools`.
    fn execute(&mut self, opcode: u8) -> Option<()> {
        let value = match opcode {
            0x80 => return self.take(1).map(drop),     // PROTO
            0x95 => return self.take(8).map(drop),     // FRAME
            b'Q' => return Some(()),                   // BINPERSID: the id stands for the storage
            b'b' => return self.stack.pop().map(drop), // BUILD: attributes are of no use here
            b'(' => {
                self.marks.push(self.stack.len());
                return Some(());
            }
            b'q' => return self.number(1).and_then(|key| self.remember(key)), // BINPUT
            b'r' => return self.number(4).and_then(|key| self.remember(key)), // LONG_BINPUT
            0x94 => return self.remember(self.memo.len()),                    // MEMOIZE
            b'h' => return self.recall(1),                                    // BINGET
            b'j' => return self.recall(4),                                    // LONG_BINGET
            b'a' => return self.pop(1).and_then(|items| self.extend(items)),  // APPEND
            b's' => return self.pop(2).and_then(|items| self.extend(items)),  // SETITEM
            b'e' | b'u' => return self.pop_marked().and_then(|items| self.extend(items)), // APPENDS, SETITEMS
            b'N' | 0x88 | 0x89 => Value::Unused, // NONE, NEWTRUE, NEWFALSE
            b'G' => self.take(8).map(|_| Value::Unused)?, // BINFLOAT
            0x8a | b'C' => self.sized(1).map(|_| Value::Unused)?, // LONG1, SHORT_BINBYTES
            b'B' => self.sized(4).map(|_| Value::Unused)?, // BINBYTES
            b'K' => Value::Integer(self.number(1)? as i64), // BININT1
            b'M' => Value::Integer(self.number(2)? as i64), // BININT2
            b'J' => Value::Integer((self.number(4)? as i32).into()), // BININT
            0x8c => text(self.sized(1)?),        // SHORT_BINUNICODE
            b'X' => text(self.sized(4)?),        // BINUNICODE
            b'c' => text(&[self.line()?, self.line()?].join(&b' ')), // GLOBAL
            0x93 => {
                // STACK_GLOBAL
                let names = self.pop(2)?;
                match (&self.values[names[0]], &self.values[names[1]]) {
                    (Value::Text(module), Value::Text(name)) if module.len() + name.len() < 256 => {
                        Value::Text(format!("{module} {name}"))
                    }
                    _ => return None,
                }
            }
            b')' | b']' | b'}' => Value::Items(Vec::new()), // EMPTY_TUPLE, _LIST, _DICT
            0x85..=0x87 => Value::Items(self.pop(usize::from(opcode - 0x84))?), // TUPLE1 to TUPLE3
            b't' => Value::Items(self.pop_marked()?),       // TUPLE
            b'R' | 0x81 => self.pop(2).map(|call| Value::Call(call[0], call[1], Vec::new()))?, // REDUCE, NEWOBJ
            _ => return None,
        };
        self.stack.push(self.values.len());
        self.values.push(value);
        Some(())
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.bytes.split_off(..count)
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.take(width)?.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    fn sized(&mut self, width: usize) -> Option<&'a [u8]> {
        self.number(width).and_then(|length| self.take(length))
    }

    fn line(&mut self) -> Option<&'a [u8]> {
        let length = self.bytes.iter().position(|byte| *byte == b'\n')?;
        Some(&self.take(length + 1)?[..length])
    }

    fn pop(&mut self, count: usize) -> Option<Vec<Object>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_marked(&mut self) -> Option<Vec<Object>> {
        let mark = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(mark)?)
    }

    fn extend(&mut self, more: Vec<Object>) -> Option<()> {
        let (Value::Items(items) | Value::Call(_, _, items)) =
            &mut self.values[*self.stack.last()?]
        else {
            return None;
        };
        items.extend(more);
        Some(())
    }

    fn remember(&mut self, key: usize) -> Option<()> {
        self.memo.insert(key, *self.stack.last()?);
        Some(())
    }

    fn recall(&mut self, width: usize) -> Option<()> {
        let key = self.number(width)?;
        self.stack.push(*self.memo.get(&key)?);
        Some(())
    }
}

fn text(bytes: &[u8]) -> Value {
    Value::Text(String::from_utf8_lossy(bytes).into_owned())
}
