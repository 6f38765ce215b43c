//! Expands a `StackMapTable` (JVMS 4.7.4) into whole frames.

use crate::error::require;
use crate::frames::{Frame, Reference, Transfer, Type};
use crate::{FormatError, Instruction, Reader, Result};

/// The frames that a method declares, each with its bci, in ascending order.
pub fn read<'a>(transfer: &Transfer<'a, '_>) -> Result<Vec<(u16, Frame<'a>)>> {
    let Some(contents) = transfer.code.attributes.find(&transfer.class.pool, "StackMapTable") else {
        return Ok(Vec::new());
    };
    transfer.check_frame_count(Reader::new(contents).u16()?.into())?;
    let mut frame = transfer.entry_frame()?;
    let mut next_bci = 0;
    let mut reader = Reader::new(contents);
    let frames = reader.list(|reader| {
        let bci = next_bci + usize::from(read_frame(transfer, reader, &mut frame)?);
        require(bci < transfer.code.bytecode.len(), "a stack map frame lies beyond the code")?;
        next_bci = bci + 1;
        frame.is_this_uninitialized = frame.locals.contains(&Type::UninitializedThis);
        transfer.check_size(&frame).map(|()| (bci as u16, frame.clone()))
    })?;
    require(reader.rest().is_empty(), "the stack map table has the wrong length").map(|()| frames)
}

/// Turns the previous frame into the next, and gives the distance between them.
fn read_frame<'a>(transfer: &Transfer<'a, '_>, reader: &mut Reader, frame: &mut Frame<'a>) -> Result<u16> {
    let form = reader.u8()?;
    let delta = match form {
        0..=127 => u16::from(form % 64),
        128..=246 => return Err(FormatError::malformed(format!("reserved stack map frame type {form}"))),
        _ => reader.u16()?,
    };
    frame.stack.clear();
    match form {
        64..=127 | 247 => frame.push(read_type(transfer, reader)?),
        248..=250 => {
            for _ in form..251 {
                frame.locals.pop().ok_or_else(|| FormatError::malformed("a stack map frame drops too many locals"))?;
                // A long or a double that is last now has just lost its second slot.
                frame.locals.pop_if(|local| local.is_wide());
            }
        }
        252..=254 => (251..form).try_for_each(|_| read_type(transfer, reader).map(|ty| frame.push_local(ty)))?,
        255 => {
            frame.locals.clear();
            reader.list(|reader| read_type(transfer, reader).map(|ty| frame.push_local(ty)))?;
            reader.list(|reader| read_type(transfer, reader).map(|ty| frame.push(ty)))?;
        }
        _ => {}
    }
    Ok(delta)
}

fn read_type<'a>(transfer: &Transfer<'a, '_>, reader: &mut Reader) -> Result<Type<'a>> {
    Ok(match reader.u8()? {
        0 => Type::Top,
        1 => Type::Int,
        2 => Type::Float,
        3 => Type::Double,
        4 => Type::Long,
        5 => Type::Null,
        6 => Type::UninitializedThis,
        7 => Type::Reference(Reference::named(transfer.class.pool.class_name(reader.u16()?)?)?),
        8 => {
            let bci = reader.u16()?;
            let is_new = matches!(Instruction::decode(transfer.code.bytecode, bci), Ok((Instruction::New(_), _)));
            require(is_new, format_args!("a stack map frame names {bci}, where there is no new instruction"))?;
            Type::Uninitialized(bci)
        }
        tag => return Err(FormatError::malformed(format!("unknown verification type {tag}"))),
    })
}
