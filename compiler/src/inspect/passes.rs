//! Shows a function as it goes through the optimiser.

use jaot_ir::Function;
use jaot_optimize::{Observer, Pass};

#[derive(Default)]
pub struct Dump {
    pub text: String,
    latest: String,
}

impl Dump {
    fn show_if_changed(&mut self, maker: &str, function: &Function) {
        let now = function.to_string();
        if now != self.latest {
            self.text += &format!("; after {maker}\n{now}\n");
            self.latest = now;
        }
    }
}

impl Observer for Dump {
    fn before(&mut self, _: &Pass, function: &Function) {
        if self.text.is_empty() {
            self.show_if_changed("translation", function);
        }
    }

    fn after(&mut self, pass: &Pass, function: &Function) {
        self.show_if_changed(pass.name, function);
    }
}
