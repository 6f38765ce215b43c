//! How a recording writes numbers, texts and events.

const NULL: u8 = 0;
const UTF_8: u8 = 3;
const UTF_16: u8 = 4;
const MORE: u8 = 0x80;
/// An event starts with its size, which always gets this many bytes here.
const SIZE_WIDTH: usize = 4;

pub trait Encode {
    fn number(&mut self, number: i64) -> &mut Self;
    fn byte(&mut self, byte: impl Into<u8>) -> &mut Self;
    fn text(&mut self, text: Option<&str>) -> &mut Self;
    /// A Java string, which need not be valid Unicode.
    fn units(&mut self, units: &[u16]) -> &mut Self;
    /// One that is too large for the format is dropped, as on HotSpot.
    fn event(&mut self, event_type: i64, fields: impl FnOnce(&mut Self));
}

impl Encode for Vec<u8> {
    /// Seven bits to a byte, and all eight in the ninth.
    fn number(&mut self, number: i64) -> &mut Self {
        let mut rest = number as u64;
        for _ in 0..8 {
            if rest < MORE.into() {
                break;
            }
            self.push(rest as u8 | MORE);
            rest >>= 7;
        }
        self.byte(rest as u8)
    }

    fn byte(&mut self, byte: impl Into<u8>) -> &mut Self {
        self.push(byte.into());
        self
    }

    fn text(&mut self, text: Option<&str>) -> &mut Self {
        let Some(text) = text else { return self.byte(NULL) };
        self.byte(UTF_8).number(text.len() as i64).extend(text.as_bytes());
        self
    }

    fn units(&mut self, units: &[u16]) -> &mut Self {
        units.iter().fold(self.byte(UTF_16).number(units.len() as i64), |bytes, &unit| bytes.number(unit.into()))
    }

    fn event(&mut self, event_type: i64, fields: impl FnOnce(&mut Self)) {
        let start = self.len();
        self.extend([0; SIZE_WIDTH]);
        fields(self.number(event_type));
        let size = self.len() - start;
        if size >> (7 * SIZE_WIDTH) != 0 {
            return self.truncate(start);
        }
        for place in 0..SIZE_WIDTH {
            self[start + place] = (size >> (7 * place)) as u8 & !MORE | if place + 1 < SIZE_WIDTH { MORE } else { 0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_takes_one_to_nine_bytes() {
        let bytes = |number| Vec::new().number(number).clone();
        assert_eq!([bytes(127), bytes(128), bytes(-1)], [vec![0x7f], vec![0x80, 1], vec![0xff; 9]]);
    }
}
