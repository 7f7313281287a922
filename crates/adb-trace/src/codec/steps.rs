//! A chunk's steps: a tag byte each, then whatever differs from the step before.

use super::numbers::{IdCodec, Input, put_unsigned};
use crate::error::Fault;
use crate::{CodeId, Place, SpanId, Step, StepKind};

const NEW_SPAN: u8 = 0x10;
const NEW_FRAME: u8 = 0x20;
const NO_PLACE: u8 = 0x40;
const KIND: u8 = !(NEW_SPAN | NEW_FRAME | NO_PLACE);

#[derive(Default)]
pub struct StepEncoder {
    pub bytes: Vec<u8>,
    span: SpanId,
    place: Place,
    frames: IdCodec,
}

impl StepEncoder {
    #[inline]
    pub fn push(&mut self, step: Step) {
        let span_flag = if step.span == self.span { 0 } else { NEW_SPAN };
        let place_flag = match step.place {
            None => NO_PLACE,
            Some(place) if place.frame == self.place.frame => 0,
            Some(_) => NEW_FRAME,
        };
        self.bytes.push(step.kind as u8 | span_flag | place_flag);
        if span_flag == NEW_SPAN {
            put_unsigned(&mut self.bytes, step.span.0.into());
            self.span = step.span;
        }
        if let Some(place) = step.place {
            if place_flag == NEW_FRAME {
                self.frames.put(&mut self.bytes, place.frame);
                put_unsigned(&mut self.bytes, place.code.0.into());
            }
            put_unsigned(&mut self.bytes, place.line.into());
            self.place = place;
        }
    }
}

pub fn decode(bytes: &[u8], count: usize) -> Result<Vec<Step>, Fault> {
    let mut input = Input(bytes);
    let mut steps = Vec::with_capacity(count.min(bytes.len()));
    let (mut span, mut place, mut frames) = (SpanId::default(), Place::default(), IdCodec::default());
    for _ in 0..count {
        let tag = input.byte()?;
        let kind = StepKind::from_repr(tag & KIND).ok_or_else(|| Fault::unknown("step"))?;
        if tag & NEW_SPAN != 0 {
            span = SpanId(input.u32()?);
        }
        if tag & NEW_FRAME != 0 {
            place.frame = frames.get(&mut input)?;
            place.code = CodeId(input.u32()?);
        }
        let placed = tag & NO_PLACE == 0;
        if placed {
            place.line = input.u32()?;
        }
        steps.push(Step { kind, span, place: placed.then_some(place) });
    }
    Ok(steps)
}
