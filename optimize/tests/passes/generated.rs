//! Random functions of arithmetic, branches, loops, arrays and fields must do the same after every stage as before.

use std::fmt::Write;

use jaot_classfile::Kind;

use crate::evaluator::{Random, assert_same_behaviour};
use crate::{optimize, parse};

/// `JAOT_FUNCTIONS` asks for more.
const FUNCTIONS: u64 = 400;

pub fn compare_all() {
    let count = std::env::var("JAOT_FUNCTIONS").map_or(FUNCTIONS, |count| count.parse().expect("it is a number"));
    let runs = (0..count).map(|seed| {
        let text = Generator::function(seed);
        let (before, mut after) = (parse(&text), parse(&text));
        optimize(&mut after, ["Common", if seed % 4 == 0 { "ForLlvm" } else { "ForOwnBackEnd" }]);
        assert_same_behaviour(&before, &after)
    });
    assert!(runs.sum::<usize>() as u64 > 20 * count, "too few runs came to an end");
}

/// The `int`s come first, and then the references.
const INTS: usize = 4;
type Variables = [usize; INTS + 2];

/// Writes a function as the front end would translate a method with a few local variables.
struct Generator {
    random: Random,
    text: String,
    values: usize,
    blocks: usize,
    variables: Variables,
    /// Whether the checks are in a `try`, and if so the blocks that their exceptions go to, with the variables there.
    thrown: Option<Vec<(usize, Variables)>>,
}

impl Generator {
    fn function(seed: u64) -> String {
        let text = "function T.f#0 -> Int, hot\n".into();
        let mut this = Self { random: Random(seed), text, values: 0, blocks: 0, variables: [0; _], thrown: None };
        this.start_merge(0);
        this.statements(3);
        let [first, second, third, ..] = this.variables;
        let sum = this.compute(format!("Add(v{first}, v{second})"));
        let result = this.compute(format!("Xor({sum}, v{third})"));
        this.line(format!("return({result})"));
        this.text
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    fn block(&mut self) -> usize {
        self.blocks += 1;
        self.blocks
    }

    fn compute(&mut self, expression: String) -> String {
        self.values += 1;
        self.line(format!("v{}: Int = {expression}", self.values));
        format!("v{}", self.values)
    }

    fn assign(&mut self, variable: usize, expression: String) {
        self.compute(expression);
        self.variables[variable] = self.values;
    }

    fn start_merge(&mut self, block: usize) {
        self.variables = std::array::from_fn(|index| self.values + 1 + index);
        self.values += self.variables.len();
        let declare = |(index, value)| format!("v{value}: {}", if index < INTS { "Int" } else { "Reference" });
        self.line(format!("b{block}({}):", Vec::from_iter(self.variables.iter().enumerate().map(declare)).join(", ")));
    }

    fn jump(&mut self, merge: usize) {
        self.line(format!("jump b{merge}({})", self.variables.map(|value| format!("v{value}")).join(", ")));
    }

    /// Goes on where the condition is as `wanted`, and gives the other block.
    fn branch(&mut self, (condition, wanted): (String, bool)) -> (usize, Variables) {
        let [yes, no] = [self.block(), self.block()];
        let chance = self.random.pick(&["", ", chance 512/1024"]);
        self.line(format!("if {condition} then b{yes} else b{no}{chance}\nb{}():", if wanted { yes } else { no }));
        (if wanted { no } else { yes }, self.variables)
    }

    fn resume(&mut self, (block, variables): (usize, Variables)) {
        self.line(format!("b{block}():"));
        self.variables = variables;
    }

    fn check(&mut self, check: String) {
        self.line(check);
        if let Some(mut thrown) = self.thrown.take() {
            let [normal, unwind] = [self.block(), self.block()];
            self.line(format!("catch b{unwind} else b{normal}\nb{normal}():"));
            thrown.push((unwind, self.variables));
            self.thrown = Some(thrown);
        }
    }

    fn int(&mut self) -> String {
        format!("v{}", self.random.pick(&self.variables[..INTS]))
    }

    fn reference(&mut self) -> String {
        format!("v{}", self.random.pick(&self.variables[INTS..]))
    }

    fn object(&mut self) -> String {
        let object = self.reference();
        let is_null = self.compute(format!("Equal({object}, null)"));
        self.check(format!("ThrowNullPointerIf({is_null})"));
        object
    }

    fn operand(&mut self) -> String {
        let expression = match self.random.below(8) {
            0 | 1 => return self.random.integer(Kind::Int).to_string(),
            2 => format!("Length({})", self.object()),
            3 => format!("Add({}, {})", self.int(), self.random.pick(&[-2, -1, 1, 2])),
            _ => return self.int(),
        };
        self.compute(expression)
    }

    /// The location of an access, and its checked arguments.
    fn place(&mut self) -> String {
        let object = self.object();
        if self.random.below(3) == 0 {
            return format!("[int field Animal + {}]({object}", self.random.pick(&[8, 12]));
        }
        // Loops count with the first variable.
        let (counter, offset) = (self.variables[0], self.random.pick(&[0, 0, 0, -1, 1]));
        let index =
            if self.random.below(4) == 0 { self.operand() } else { self.compute(format!("Add(v{counter}, {offset})")) };
        let length = self.compute(format!("Length({object})"));
        let is_inside = self.compute(format!("Below({index}, {length})"));
        self.check(format!("ThrowIndexOutOfBoundsUnless({is_inside}, {index}, {length})"));
        format!("[int element of int array]({object}, {index}")
    }

    fn condition(&mut self) -> (String, bool) {
        let test = match self.random.pick(&["Less", "Less", "Less", "Equal", "Below", "null", "zero"]) {
            "null" => format!("Equal({}, null)", self.reference()),
            "zero" => format!("Add({}, 0)", self.int()),
            predicate => format!("{predicate}({}, {})", self.operand(), self.operand()),
        };
        (self.compute(test), self.random.below(2) == 0)
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..=self.random.below(3) {
            match self.random.below(if depth == 0 { 6 } else { 12 }) {
                0..3 => self.assignment(),
                3 | 4 => {
                    let (stored, place) = (self.operand(), self.place());
                    self.line(format!("Store{place}, {stored})"));
                }
                5 => self.variables.swap(INTS, INTS + self.random.below(2)),
                6..8 => self.conditional(depth - 1),
                8 => self.attempt(depth - 1),
                _ => self.repetition(depth - 1),
            }
        }
    }

    fn assignment(&mut self) {
        const OPERATORS: &[&str] =
            &["Add", "Sub", "Mul", "And", "Or", "Xor", "Shl", "Shr", "Ushr", "Minimum", "Maximum"];
        let expression = match self.random.below(8) {
            0..3 => format!("{}({}, {})", self.random.pick(OPERATORS), self.operand(), self.operand()),
            3 => {
                let (dividend, divisor) = (self.operand(), self.operand());
                let is_zero = self.compute(format!("Equal({divisor}, 0)"));
                self.check(format!("ThrowDivisionByZeroIf({is_zero})"));
                format!("{}({dividend}, {divisor})", self.random.pick(&["Div", "Rem"]))
            }
            4 => format!(
                "{}({})",
                self.random.pick(&["Negate", "Absolute", "Convert[byte]", "Convert[char]"]),
                self.int()
            ),
            5 => format!("Add({}, 0)", self.random.below(2)),
            _ => format!("Load{})", self.place()),
        };
        let variable = self.random.pick(&[0, 1, 1, 2, 2, 3, 3]);
        self.assign(variable, expression);
    }

    /// `if (a && b) ... else ...`
    fn conditional(&mut self, depth: usize) {
        let (otherwise, end) = (self.block(), self.block());
        let failures = Vec::from_iter((0..=self.random.below(2)).map(|_| {
            let condition = self.condition();
            self.branch(condition)
        }));
        self.statements(depth);
        self.jump(end);
        self.gather(failures, otherwise);
        if self.random.below(2) == 0 {
            self.assignment();
        }
        self.jump(end);
        self.start_merge(end);
    }

    fn gather(&mut self, ways: Vec<(usize, Variables)>, merge: usize) {
        for way in ways {
            self.resume(way);
            self.jump(merge);
        }
        self.start_merge(merge);
    }

    /// `try { ... } catch (RuntimeException e) {}`
    fn attempt(&mut self, depth: usize) {
        let (outer, end) = (self.thrown.replace(Vec::new()), self.block());
        self.statements(depth);
        self.jump(end);
        let thrown = std::mem::replace(&mut self.thrown, outer);
        self.gather(thrown.unwrap_or_default(), end);
    }

    /// A loop that counts, and that now and then has a second way in.
    fn repetition(&mut self, depth: usize) {
        let (header, body, step) = (self.block(), self.block(), self.random.pick(&[1, 1, 1, -1, -1, 2, 4]));
        let (first, limit) = (if self.random.below(2) == 0 { "0".into() } else { self.operand() }, self.operand());
        self.assign(0, format!("Add({first}, 0)"));
        let side_entrance = (self.random.below(8) == 0).then(|| {
            let condition = self.condition();
            self.branch(condition)
        });
        self.jump(header);
        self.start_merge(header);
        self.line("Poll()".into());
        let (is_strict, counter) = (self.random.below(3) > 0, format!("v{}", self.variables[0]));
        let (left, right) = if (step > 0) == is_strict { (counter, limit) } else { (limit, counter) };
        let test = self.compute(format!("Less({left}, {right})"));
        let exit = self.branch((test, is_strict));
        self.jump(body);
        self.gather(Vec::from_iter(side_entrance), body);
        self.statements(depth);
        self.assign(0, format!("Add(v{}, {step})", self.variables[0]));
        self.jump(header);
        self.resume(exit);
    }
}
