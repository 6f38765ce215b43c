//! Reads a function from text. Whether the function makes sense is for the [verifier](Function::verify) to say.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashSet;

use super::notation::{Notation, take};
use crate::{Block, BlockData, Const, Exit, Frame, FrameId, Function, Instruction, Op, Type, Value};

/// The tables are as long as the largest number that is used, so numbers stay below this.
const MAX_NUMBER: usize = 1 << 22;

#[derive(Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub problem: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.problem)
    }
}

impl std::error::Error for ParseError {}

type Parsed<T = ()> = Result<T, String>;

impl FromStr for Function {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut lines = (1..).zip(text.lines().map(|line| Line(line.trim()))).filter(|(_, line)| !line.is_over());
        let at = |line| move |problem| ParseError { line, problem };
        let (mut number, mut heading) = lines.next().unwrap_or((1, Line("")));
        let function = heading.heading().map_err(at(number))?;
        let mut parser = Parser { function, unnamed: Vec::new(), labels: FxHashSet::default(), open: None };
        for (next, mut line) in lines {
            number = next;
            parser.line(&mut line).and_then(|()| line.end()).map_err(at(number))?;
        }
        parser.finish().map_err(at(number))
    }
}

/// What is left of a line.
#[derive(Clone, Copy)]
struct Line<'a>(&'a str);

impl Line<'_> {
    fn is_over(self) -> bool {
        self.0.is_empty() || self.0.trim_start().starts_with(';')
    }

    fn end(self) -> Parsed {
        if self.is_over() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn expected(self, what: &str) -> String {
        format!("expected {what} but found `{}`", self.0)
    }

    fn skip(&mut self, literal: &str) -> bool {
        take(&mut self.0, literal).is_some()
    }

    fn expect(&mut self, literal: &str) -> Parsed {
        if self.skip(literal) { Ok(()) } else { Err(self.expected(&format!("`{literal}`"))) }
    }

    fn try_read<T: Notation>(&mut self) -> Option<T> {
        let mut rest = self.0;
        T::read(&mut rest).inspect(|_| self.0 = rest)
    }

    fn read<T: Notation>(&mut self, what: &str) -> Parsed<T> {
        self.try_read().ok_or_else(|| self.expected(what))
    }

    /// Reads a thing if the words that introduce it are there.
    fn read_after<T: Notation>(&mut self, words: &str, what: &str) -> Parsed<Option<T>> {
        self.skip(words).then(|| self.read(what)).transpose()
    }

    fn block_after(&mut self, words: &str) -> Parsed<Block> {
        self.expect(words)?;
        self.read("a block")
    }

    fn list<T>(&mut self, [open, close]: [&str; 2], mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.skip(close) {
            self.expect(if items.is_empty() { "" } else { ", " })?;
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn heading(&mut self) -> Parsed<Function> {
        self.expect("function ")?;
        let mut function = Function::new(self.read("a method")?, self.read_after(" -> ", "a kind")?);
        function.is_hot = self.skip(", hot");
        function.cells = self.read_after(", cells ", "a number")?.unwrap_or(0);
        self.end().map(|()| function)
    }

    /// What follows the name of a value that is being defined.
    fn declaration(&mut self) -> Parsed<Instruction> {
        self.expect(": ")?;
        let kind = Some(self.read("a kind")?);
        let known: Option<Type> = self.read_after("[", "a type")?;
        self.expect(if known.is_some() { "]" } else { "" })?;
        Ok(Instruction { kind, known: known.unwrap_or_default(), ..undefined() })
    }
}

/// Stands for a value whose number the text does not use.
fn undefined() -> Instruction {
    Instruction { op: Op::Parameter, arguments: Default::default(), kind: None, known: Type::Any, frame: None }
}

/// The place in a table for a number, which grows to have it.
fn place<T>(table: &mut Vec<T>, number: usize, filler: impl FnMut() -> T) -> Parsed<&mut T> {
    if number >= MAX_NUMBER {
        return Err(format!("{number} is too large a number"));
    }
    table.resize_with(table.len().max(number + 1), filler);
    Ok(&mut table[number])
}

struct Parser {
    function: Function,
    /// Constants, and instructions without a result. They are numbered from [`MAX_NUMBER`] until the others are known.
    unnamed: Vec<Instruction>,
    labels: FxHashSet<Block>,
    /// The block that has had its label but not its exit.
    open: Option<Block>,
}

impl Parser {
    fn line(&mut self, line: &mut Line) -> Parsed {
        let Some(block) = self.open else {
            return if let Some(frame) = line.try_read() { self.frame(frame, line) } else { self.label(line) };
        };
        if let Some(exit) = self.exit(line)? {
            (self.function[block].exit, self.open) = (exit, None);
        } else {
            let value = self.instruction(line)?;
            self.function[block].instructions.push(value);
        }
        Ok(())
    }

    fn frame(&mut self, id: FrameId, line: &mut Line) -> Parsed {
        line.expect(": ")?;
        let method = line.read("a method")?;
        line.expect(" @")?;
        let frame = Frame { method, bci: line.read("a bytecode index")?, caller: line.read_after(" in ", "a frame")? };
        let unused = Frame { method: self.function.method, bci: 0, caller: None };
        place(&mut self.function.frames, id.index(), || unused).map(|place| *place = frame)
    }

    fn label(&mut self, line: &mut Line) -> Parsed {
        let block: Block = line.read("a block or a frame")?;
        if !self.labels.insert(block) {
            return Err(format!("{block} is defined twice"));
        }
        let parameters = line.list(["(", ")"], |line| self.define(line.read("a value")?, line.declaration()?))?;
        place(&mut self.function.blocks, block.index(), BlockData::default)?.parameters = parameters;
        self.open = Some(block);
        line.expect(":")
    }

    fn instruction(&mut self, line: &mut Line) -> Parsed<Value> {
        let name: Option<Value> = line.try_read();
        let mut instruction = undefined();
        if name.is_some() {
            instruction = line.declaration()?;
            line.expect(" = ")?;
        }
        instruction.op = line.read("an operation")?;
        instruction.arguments = self.operands(line)?.into();
        instruction.frame = line.read_after(" at ", "a frame")?;
        if let Some(name) = name { self.define(name, instruction) } else { Ok(self.add_unnamed(instruction)) }
    }

    fn exit(&mut self, line: &mut Line) -> Parsed<Option<Exit>> {
        Ok(Some(if line.skip("jump") {
            Exit::Jump(line.block_after(" ")?, self.operands(line)?)
        } else if line.skip("if ") {
            let (condition, targets) =
                (self.operand(line)?, [line.block_after(" then ")?, line.block_after(" else ")?]);
            Exit::Branch { condition, targets, chance: line.read_after(", chance ", "a chance")? }
        } else if line.skip("switch ") {
            self.switch(line)?
        } else if line.skip("catch") {
            let unwind = line.block_after(" ")?;
            Exit::Catch([line.block_after(" else ")?, unwind])
        } else if line.skip("return") {
            match self.operands(line)?[..] {
                [] => Exit::Return(None),
                [result] => Exit::Return(Some(result)),
                _ => return Err("a function has at most one result".into()),
            }
        } else if line.skip("unreachable") {
            Exit::Unreachable
        } else {
            return Ok(None);
        }))
    }

    fn switch(&mut self, line: &mut Line) -> Parsed<Exit> {
        let key = self.operand(line)?;
        let cases = line.list([" [", "]"], |line| Ok((line.read("a number")?, line.block_after(": ")?)))?;
        let mut targets = vec![line.block_after(" else ")?];
        let mut position_of = |target| {
            let known = targets.iter().position(|&known| known == target);
            known.unwrap_or_else(|| (targets.len(), targets.push(target)).0) as u32
        };
        let cases = cases.into_iter().map(|(case, target)| (case, position_of(target))).collect();
        let mut listed = Vec::new();
        if line.skip(", chances") {
            listed = line.list([" [", "]"], |line| {
                let target: Block = line.read("a block")?;
                line.expect(": ")?;
                Ok((target, line.read("a chance")?))
            })?;
        }
        let chances = targets.iter().flat_map(|target| listed.iter().find(|it| it.0 == *target)).map(|it| it.1);
        Ok(Exit::Switch { key, cases, chances: chances.collect(), targets })
    }

    fn operands(&mut self, line: &mut Line) -> Parsed<Vec<Value>> {
        line.list(["(", ")"], |line| self.operand(line))
    }

    fn operand(&mut self, line: &mut Line) -> Parsed<Value> {
        if let Some(constant) = line.try_read::<Const>() {
            let (op, kind, known) = (Op::Const(constant), Some(constant.kind()), Type::of_constant(constant));
            return Ok(self.add_unnamed(Instruction { op, kind, known, ..undefined() }));
        }
        let value: Value = line.read("a value or a constant")?;
        place(&mut self.function.values, value.index(), undefined).map(|_| value)
    }

    fn define(&mut self, value: Value, instruction: Instruction) -> Parsed<Value> {
        let old = std::mem::replace(place(&mut self.function.values, value.index(), undefined)?, instruction);
        if old.kind.is_some() { Err(format!("{value} is defined twice")) } else { Ok(value) }
    }

    fn add_unnamed(&mut self, instruction: Instruction) -> Value {
        self.unnamed.push(instruction);
        Value::from_index(MAX_NUMBER + self.unnamed.len() - 1)
    }

    fn finish(self) -> Parsed<Function> {
        let Self { mut function, unnamed, labels, open } = self;
        if let Some(block) = open {
            return Err(format!("{block} has no exit"));
        }
        let targets = function.blocks.iter().flat_map(|block| block.exit.successors());
        if let Some(block) = targets.chain([&Function::ENTRY]).find(|block| !labels.contains(block)) {
            return Err(format!("{block} is not defined"));
        }
        let named = function.values.len();
        function.values.extend(unnamed);
        let arguments = function.values.iter_mut().flat_map(|instruction| &mut instruction.arguments);
        let in_blocks =
            function.blocks.iter_mut().flat_map(|it| it.instructions.iter_mut().chain(it.exit.operands_mut()));
        for value in arguments.chain(in_blocks).filter(|value| value.index() >= MAX_NUMBER) {
            *value = Value::from_index(value.index() - MAX_NUMBER + named);
        }
        Ok(function)
    }
}
