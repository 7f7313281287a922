//! A chunk's steps: a tag byte each, then whatever differs from the step before.

use super::numbers::{IdCodec, Input, put_all, put_unsigned, room_like};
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
    /// An empty one, with room for as much as this one holds.
    pub fn successor(&self) -> Self {
        Self { bytes: room_like(&self.bytes), ..Self::default() }
    }

    /// Returns whether the step is in the span and the frame of an earlier one.
    #[inline(always)]
    pub fn push(&mut self, Step { kind, span, place }: Step) -> bool {
        match place {
            Some(place) if span == self.span && place.frame == self.place.frame => {
                put_all(&mut self.bytes, [kind as u64, place.line.into()]);
                true
            }
            _ => {
                self.push_elsewhere(kind as u8, span, place);
                false
            }
        }
    }

    #[inline(always)]
    fn push_elsewhere(&mut self, kind: u8, span: SpanId, place: Option<Place>) {
        let span_flag = if span == self.span { 0 } else { NEW_SPAN };
        let place_flag = match place {
            None => NO_PLACE,
            Some(place) if place.frame == self.place.frame => 0,
            Some(_) => NEW_FRAME,
        };
        self.bytes.push(kind | span_flag | place_flag);
        if span_flag == NEW_SPAN {
            put_unsigned(&mut self.bytes, span.0.into());
            self.span = span;
        }
        match place {
            Some(place @ Place { frame, code, line }) if place_flag == NEW_FRAME => {
                put_all(&mut self.bytes, [self.frames.code(frame), code.0.into(), line.into()]);
                self.place = place;
            }
            Some(place) => put_unsigned(&mut self.bytes, place.line.into()),
            None => {}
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
